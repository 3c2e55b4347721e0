"""sources.lock: what each URL with no checksum, and each hub model, held when first fetched.

A first pin is no part of a stage's fingerprint, or writing it would rerun the stage that found it.
A pin that replaces another is, so that DVC does not restore the earlier download.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from teachback.config.base import Settings, added
from teachback.config.secrets import PUBLIC, has_password, with_variables
from teachback.config.sources import Origin
from teachback.errors import UserError
from teachback.events import Events
from teachback.files import file_digest, write_if_changed
from teachback.pipeline.dvc.lock import Lock, as_yaml
from teachback.pipeline.dvc.objects import ObjectMissing, Objects
from teachback.pipeline.graph import Stage
from teachback.pipeline.workspace.machine import in_turn
from teachback.stages.data.hub_job import Fetched, HubJob
from teachback.stages.data.ingest import Copied
from teachback.stages.record import Record

PINS = Path("sources.lock")

_HEADER = "# What each download held when it was first fetched. Commit this file.\n"
# A file's SHA-256, or a model's commit.
_Hash = Annotated[str, Field(pattern=r"^([0-9a-f]{64}|[0-9a-f]{40})$")]


class Pin(Settings):
    hash: _Hash
    replaces: _Hash | None = added(None)


class _File(Settings):
    format: Literal[1] = 1
    pins: dict[str, Pin]  # by a URL as params.yaml has it, or by a model's name


def read_pins() -> dict[str, Pin]:
    if not PINS.exists():
        return {}
    try:
        return dict(_File.model_validate(YAML(typ="safe").load(PINS)).pins)
    except (YAMLError, ValidationError):
        raise UserError(
            f"{PINS} is damaged, or has a merge conflict; mend it, or restore it from git"
        ) from None


@contextmanager
def editing_pins() -> Iterator[dict[str, Pin]]:
    with in_turn("pins"):
        yield (pins := read_pins())
        if pins != read_pins():
            content = _File(pins=dict(sorted(pins.items()))).model_dump()
            write_if_changed(PINS, _HEADER + as_yaml(content))


def remove_secrets_from_pins(urls: Iterable[str]) -> None:
    """Earlier releases pinned share links whole. Each pin passes to the URL that stands for one."""
    if not any(map(has_password, read_pins())):
        return
    with editing_pins() as pins:
        exposed = {name: pins.pop(name) for name in list(pins) if has_password(name)}
        for url in urls:
            with suppress(UserError):  # its variable is not set
                if pin := exposed.get(with_variables(url).removesuffix(PUBLIC)):
                    pins.setdefault(url, pin)


def pin_downloads(record: Record, origins: Mapping[Path, Origin]) -> None:
    """Call it when a stage has ended. It pins what that stage was the first to fetch."""
    if found := {x: digest for x, digest in _downloads(record).items() if x in origins}:
        with editing_pins() as pins:
            for folder, digest in found.items():
                pins.setdefault(origins[folder].location.path, Pin(hash=digest))


def pin_locked(stage: Stage, names: Mapping[Path, str], lock: Lock, events: Events) -> None:
    """Does the same for a result that came from a cluster, a colleague or an earlier release."""
    if not (record_md5 := lock.md5(stage.name, stage.record)):
        return
    cache = Objects.in_cache()
    with suppress(ObjectMissing), editing_pins() as pins:  # it may not have been pulled
        record = Record.model_validate_json(cache.read(record_md5))
        if isinstance(job := record.job, HubJob) and job.pin_name not in names.values():
            return
        for folder, name in names.items():
            digest = _downloads(record).get(folder)
            if name not in pins:
                pins[name] = Pin(hash=digest or _sha256(lock.md5(stage.name, folder), cache))
            elif digest not in (None, pins[name].hash) and not pins[name].replaces:
                events.warn(f"dvc.lock has another {name} than {PINS}, so it is fetched again")
                pins[name] = Pin(hash=pins[name].hash, replaces=digest)


def _downloads(record: Record) -> dict[Path, str]:
    if isinstance(record.result, Copied):
        return record.result.pins
    if isinstance(record.result, Fetched) and record.result.revision:
        return {record.job.outputs[0]: record.result.revision}
    return {}


def _sha256(folder_md5: str | None, cache: Objects) -> str:
    """Of a download whose record does not say."""
    files = [cache.stores[0].local_file(md5) for md5 in cache.files(folder_md5 or "").values()]
    if not (files and files[0].is_file()):
        raise ObjectMissing(f"{folder_md5} is not in DVC's cache")
    return file_digest(files[0], "sha256")
