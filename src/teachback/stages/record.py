"""What a stage was told and what it found. It holds no run id and no absolute path."""

import json
import pkgutil
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, TypeVar, get_type_hints

from pydantic import Field

from teachback import stages
from teachback.config.base import Settings, added
from teachback.errors import UserError
from teachback.evaluation.tables import Scoreboard, merge_scores
from teachback.stages.job import Context, Job, Kind, Result, Role

R = TypeVar("R", bound=Result)


class JobSpec(Settings, serialize_by_alias=True):
    """A job as it is stored. A stage reruns when this or one of its inputs changes."""

    format: Literal[1] = 1
    stage: str
    kind: str
    version: int = added(1)
    code: str | None  # the id of that version, or a hash of code that was edited since
    sources: str | None  # for `ingest`: hashes of the files that it copies, and of their paths
    values: dict[str, Any] = Field(alias="job")

    @cached_property
    def job(self) -> Job:
        return _job_type(self.kind).model_validate_json(json.dumps(self.values), extra="ignore")

    @property
    def role(self) -> Role:
        return _job_type(self.kind).kind.role


class Record(JobSpec):
    notes: list[str]
    facts: dict[str, Any]

    @cached_property
    def result(self) -> Result:
        result_type: type[Result] = get_type_hints(_job_type(self.kind).run)["return"]
        return result_type.model_validate(self.facts)


def read_record(path: Path) -> Record:
    return Record.model_validate_json(path.read_bytes())


def results(records: Iterable[Record], result_type: type[R]) -> Iterator[tuple[Record, R]]:
    return ((x, x.result) for x in records if isinstance(x.result, result_type))


def gather_scores(records: Iterable[Record]) -> Scoreboard:
    scoring = (each for each in records if each.role is Role.SCORING)
    return Scoreboard(merge_scores(each.job.scores(each.result) for each in scoring))


def job_types() -> Iterator[type[Job]]:
    """Every kind in this package. Each module is imported only when it is reached."""
    for module in pkgutil.walk_packages(stages.__path__, f"{stages.__name__}."):
        for value in vars(import_module(module.name)).values() if module.name != __name__ else ():
            is_job = isinstance(value, type) and issubclass(value, Job)
            if is_job and value.__module__ == module.name and "kind" in vars(value):
                yield value


@cache
def _job_type(kind: str) -> type[Job]:
    return next((each for each in job_types() if each.kind.name == kind), _Unknown)


class _Unknown(Job):
    """So that a run stays readable when this teachback lacks one of its kinds of stage."""

    kind = Kind("unknown", Role.DATA, version=1)

    def run(self, context: Context) -> Result:
        raise UserError("this teachback has no such kind of stage; run `teachback plan`")
