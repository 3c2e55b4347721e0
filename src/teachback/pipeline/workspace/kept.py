"""Results that the user has kept in use although an upgrade would remake them.

Such a stage goes on under its old fingerprint, so the lock, the records and the history stay as
they are, and still say which version made each result.
"""

import json
from functools import cached_property
from typing import Literal

from pydantic import ValidationError

from teachback.config.base import Settings
from teachback.errors import UserError
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.dvc.objects import Objects
from teachback.pipeline.fingerprint import fingerprint
from teachback.stages.record import JobSpec, Record, read_record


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


class PlannedJobs:
    """As `check` last wrote them down."""

    def __init__(self) -> None:
        jobs = json.loads(layout.JOBS.read_bytes())
        self.specs = {name: JobSpec.model_validate(job) for name, job in jobs.items()}
        self.fingerprints: dict[str, str] = json.loads(layout.FINGERPRINTS.read_bytes())

    def is_kept(self, stage: str) -> bool:
        return self.fingerprints[stage] != fingerprint(self.specs[stage])

    def refuses_output_of(self, stage: str) -> bool:
        """The result in outputs/, once DVC takes it for current."""
        try:
            return self.refuses(read_record(layout.record_file(stage)))
        except (OSError, ValueError):  # no result here
            return False

    def refuses_entry_of(self, stage: str, lock: Lock) -> bool:
        md5 = lock.md5(stage, layout.record_file(stage))
        if not md5 or lock.fingerprint(stage) != self.fingerprints[stage]:
            return False
        try:
            return self.refuses(Record.model_validate_json(self._cache.read(md5)))
        except UserError:  # it is not in the cache, so it cannot be restored either
            return False

    def refuses(self, record: Record) -> bool:
        """A kept stage whose inputs change runs under its old fingerprint, which then passes for
        the old code's. Only the record tells them apart.
        """
        spec = self.specs[record.stage]
        made_by, planned = ((x.version, x.code, x.values) for x in (record, spec))
        return made_by != planned and not self.is_kept(record.stage)

    @cached_property
    def _cache(self) -> Objects:
        return Objects.in_cache()


def require_results_of_this_code(lock: Lock) -> None:
    """For `dvc repro`, which cannot be made to rerun a stage that it takes for current."""
    planned = PlannedJobs()
    if others := [name for name in planned.specs if planned.refuses_entry_of(name, lock)]:
        raise UserError(
            f"other code made the results of {', '.join(others)}; `teachback run` remakes them"
        )
