"""Finds out what each of the user's sources holds today."""

import glob
import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from teachback.config.params import PARAMS, params_values
from teachback.config.secrets import refuse_secrets
from teachback.config.sources import (
    LocalFile,
    Location,
    ModelFolder,
    NestedModelFolder,
    Origin,
    Parent,
    SystemFolder,
)
from teachback.corpus.readers.documents import files_in
from teachback.errors import UserError
from teachback.events import Events
from teachback.files import file_digest, read_memo, write_if_changed
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.fingerprint import SourceDigest, short_hash
from teachback.pipeline.graph import Graph, Stage
from teachback.pipeline.workspace.pins import Pin, pin_locked, read_pins, remove_secrets_from_pins
from teachback.stages.data.hub_job import HubJob
from teachback.translation.manifest import MANIFEST

_OVERWRITTEN = (layout.OUTPUTS, layout.REPORTS)


@dataclass(frozen=True)
class Inventory:
    origins: dict[Path, Origin]  # by the folder of their copies
    hashes: dict[str, SourceDigest]  # by stage


def take_inventory(
    graph: Graph, lock: Lock, events: Events, elsewhere: Mapping[str, SourceDigest] | None = None
) -> Inventory:
    """`elsewhere` stands in for files on another machine, as the user's are for a pod."""
    # Not when params.yaml is loaded, since a workspace that has one must still translate.
    refuse_secrets(params_values(PARAMS.read_bytes()), str(PARAMS))
    remove_secrets_from_pins(each.path for each in graph.sources.values() if each.is_url)
    known, problems = _FileHashes(), list[str]()
    inventory, pins = Inventory({}, {}), pins_in_force(graph, lock, events)
    for name, stage in graph.stages.items():
        if isinstance(job := stage.job, HubJob) and job.pin_name:
            model = Origin(location=Location(path=job.pin_name), files={})
            pin = pins.get(job.outputs[0])
            inventory.origins[job.outputs[0]] = _pinned(model, pin)
            if pin and pin.replaces:
                inventory.hashes[name] = SourceDigest(pin.hash)
        origins = {
            folder: _pinned(_find(graph.sources[folder], known, problems), pins.get(folder))
            for folder in job.outputs
            if folder in graph.sources
        }
        if not origins:
            continue
        contents = [_contents(origin, pins.get(folder)) for folder, origin in origins.items()]
        hashes = SourceDigest(short_hash(contents), _paths_hash(stage, graph))
        copied = (elsewhere or {}).get(name) or lock.sources(name)
        absent = [each.location.path for each in origins.values() if each.is_absent]
        # With one side of two here, the lock's copy might be older than it.
        if len(absent) == len(origins) and copied and copied.paths == hashes.paths:
            hashes = copied
            events.note(f"{absent[0]} is absent; using the copy in dvc.lock (`dvc pull` gets it)")
        else:
            problems += [f"{path} does not exist; put it there, or correct it" for path in absent]
        inventory.origins.update(origins)
        inventory.hashes[name] = hashes
    known.save()
    if problems:
        listed = "".join(f"\n  {problem}" for problem in dict.fromkeys(problems))
        raise UserError(f"{PARAMS} names sources that cannot be used:{listed}")
    return inventory


def pins_in_force(graph: Graph, lock: Lock, events: Events) -> dict[Path, Pin]:
    """By the output that each is for. What dvc.lock has already downloaded is pinned first."""
    names: dict[Path, str] = {}
    for name, stage in graph.stages.items():
        if isinstance(job := stage.job, HubJob) and job.pin_name:
            pin_locked(stage, own := {job.outputs[0]: job.pin_name}, lock, events)
        else:
            locations = {x: graph.sources[x] for x in job.outputs if x in graph.sources}
            own = {
                x: each.path for x, each in locations.items() if each.is_url and not each.checksums
            }
            if own and (copied := lock.sources(name)) and copied.paths == _paths_hash(stage, graph):
                pin_locked(stage, own, lock, events)
        names |= own
    pins = read_pins()
    return {output: pins[name] for output, name in names.items() if name in pins}


def _paths_hash(stage: Stage, graph: Graph) -> str:
    locations = (graph.sources[x] for x in stage.job.outputs if x in graph.sources)
    return short_hash([each.model_dump() for each in locations])


def _pinned(origin: Origin, pin: Pin | None) -> Origin:
    return origin.model_copy(update={"pin": pin.hash}) if pin else origin


def _find(location: Location, known: "_FileHashes", problems: list[str]) -> Origin:
    if isinstance(location, Parent):
        files = _files_under(parent_folder(location))
    elif isinstance(location, SystemFolder):
        files = _system_files(location)
    elif isinstance(location, ModelFolder):
        files = _model_files(location)
    elif isinstance(location, NestedModelFolder):
        every = _files_under(Path(location.path).expanduser())
        files = {name: path for name, path in every.items() if not name.startswith(".")}
    elif location.is_url:
        return Origin(location=location, files={})
    else:
        files = _matching_files(Path(location.path).expanduser())
    for path in files.values():
        if any(path.resolve().is_relative_to(ours.resolve()) for ours in _OVERWRITTEN):
            problems.append(f"{path} is in a folder that runs overwrite; move it elsewhere")
        elif not path.is_file():
            problems.append(f"{path} is not a file, nor a folder with text in it")
    if len(files) > 1 and location.checksums:
        problems.append(f"{location.path} matches several files, which cannot share a checksum")
    found = {name: LocalFile(path=path, md5=known.md5(path)) for name, path in files.items()}
    return Origin(location=location, files=found)


def _system_files(location: SystemFolder) -> dict[str, Path]:
    folder = Path(location.path).expanduser()
    if location.is_url or (folder.exists() and not (folder / MANIFEST).is_file()):
        raise UserError(
            f"{PARAMS}: imported: {location.path} is not a system's folder; "
            "`teachback import` makes one from a checkpoint"
        )
    return _files_under(folder)


def _model_files(location: ModelFolder) -> dict[str, Path]:
    """Not its subfolders, which hold checkpoints and other formats."""
    folder = Path(location.path).expanduser()
    if folder.exists() and not (folder / "config.json").is_file():
        raise UserError(
            f"{PARAMS}: pretrained: {location.path} has no config.json; "
            "give the folder that `save_pretrained` wrote"
        )
    return {path.name: path for path in sorted(folder.glob("[!.]*")) if path.is_file()}


def parent_folder(parent: Parent) -> Path:
    return layout.PARENTS / short_hash([type(parent).__name__, parent.path])


def _files_under(folder: Path) -> dict[str, Path]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in files}


def _matching_files(pattern: Path) -> dict[str, Path]:
    """By the name for each one's copy. A file that is really called a[1].txt is no pattern."""
    if pattern.is_dir() and (files := files_in(pattern)):
        return {path.relative_to(pattern).as_posix(): path for path in files}
    if pattern.exists():
        return {pattern.name.lstrip("."): pattern}
    root = Path(*takewhile(lambda part: not glob.has_magic(part), pattern.parts))
    paths = map(Path, sorted(glob.glob(str(pattern), recursive=True)))  # noqa: PTH207
    return {
        path.relative_to(root).as_posix().replace("../", "_/"): path
        for path in paths
        if path.is_file()
    }


def _contents(origin: Origin, pin: Pin | None) -> object:
    if pin and pin.replaces:
        return pin.hash
    if origin.location.is_url:
        return origin.location.model_dump()
    return {name: file.md5 for name, file in origin.files.items()}


class _FileHashes:
    """Remembers hashes by file status, so that gigabytes are not read again on every run."""

    def __init__(self) -> None:
        self._used: dict[str, str] = {}
        self._known: dict[str, str] = read_memo(layout.HASHES)

    def md5(self, path: Path) -> str:
        if not path.is_file():
            return ""
        status = path.stat()
        key = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {path}"
        self._used[key] = self._known.get(key) or file_digest(path, "md5")
        return self._used[key]

    def save(self) -> None:
        write_if_changed(layout.HASHES, json.dumps(self._used))
