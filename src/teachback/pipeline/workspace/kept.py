"""Results that the user has kept in use although an upgrade would remake them.

Such a stage goes on under its old fingerprint, so the lock, the records and the history stay as
they are, and still say which version made each result.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

from pydantic import ValidationError

from teachback.config.base import Settings
from teachback.errors import UserError
from teachback.events import Events
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.fingerprint import fingerprint
from teachback.stages.record import JobSpec, read_record


class Kept(Settings):
    format: Literal[1] = 1
    stage: str
    fingerprint: str  # under the upgraded teachback
    stored_as: str


def kept_stages() -> list[Kept]:
    lines = layout.KEPT.read_bytes().splitlines() if layout.KEPT.exists() else []
    try:
        return [Kept.model_validate_json(line) for line in lines if line.strip()]
    except ValidationError:
        raise UserError(f"{layout.KEPT} is damaged; delete it, and run `teachback keep`") from None


def read_kept() -> dict[str, str]:
    return {each.fingerprint: each.stored_as for each in kept_stages()}


def mention_other_code(
    specs: Mapping[str, JobSpec], fingerprints: Mapping[str, str], lock: Lock, events: Events
) -> None:
    """Names the results that DVC takes for current, although other code made them.

    Some were not kept: a kept stage whose inputs change runs under its old fingerprint, which
    then passes for the old code's.
    """
    others = []
    for name, spec in specs.items():
        with suppress(OSError, ValueError):  # no result here
            last = read_record(layout.record_file(name))
            is_other = (last.version, last.code) != (spec.version, spec.code)
            if is_other and lock.fingerprint(name) == fingerprints[name]:
                others.append(name)
    if unkept := " ".join(x for x in others if fingerprints[x] == fingerprint(specs[x])):
        remedy = f"`dvc repro --force --single-item {unkept}` remakes them"
        events.warn(f"other code made the results of {unkept}; {remedy}")
    elif others:
        events.note("some results are kept from earlier code; `teachback keep --undo` ends that")
