"""What every stage is: settings and paths, and a function from the files to other files."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel

from teachback.config.base import Settings
from teachback.config.models import Runtime
from teachback.config.origin import Origin
from teachback.events import Events

# What a stage learnt, as JSON. It goes in the stage's record.
Facts = dict[str, Any]


@dataclass(frozen=True)
class Context:
    """What belongs to this machine and this run. None of it decides whether a stage reruns."""

    events: Events
    scratch: Path  # emptied when the stage ends
    resume: Path  # this job's own, kept until the stage succeeds; it may not exist yet
    runtime: Runtime = field(default_factory=Runtime)
    origins: Mapping[Path, Origin] = field(default_factory=dict)
    # The md5 in dvc.lock of each frozen output that is not on this machine.
    locked: Mapping[Path, str] = field(default_factory=dict)


class Job(Settings):
    """All that a stage is told. Paths under `out` and `out_*` are outputs, and the rest inputs.

    A stage never sees params.yaml, so it cannot depend on a setting that the graph does not
    know of.
    """

    # Whether it leaves work in `Context.resume` that holds only for the same inputs.
    resumes: ClassVar[bool] = False

    @abstractmethod
    def run(self, context: Context) -> Facts: ...

    @property
    def kind(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    @property
    def inputs(self) -> list[Path]:
        return list(dict.fromkeys(_paths([value for key, value in self if not _is_output(key)])))

    @property
    def outputs(self) -> list[Path]:
        return list(_paths([value for key, value in self if _is_output(key)]))

    @property
    def frozen_outputs(self) -> list[Path]:
        """Outputs that are left in place when the stage runs again."""
        return []


def _is_output(key: str) -> bool:
    return key.partition("_")[0] == "out"


def _paths(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, BaseModel | dict):
        yield from _paths(list(dict(value).values()))
    elif isinstance(value, list):
        for item in value:
            yield from _paths(item)
