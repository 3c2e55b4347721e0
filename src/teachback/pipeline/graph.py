"""Stages, and the graph that their files make of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from teachback.config.languages import Direction
from teachback.config.sources import Location
from teachback.errors import UserError
from teachback.pipeline import layout
from teachback.stages.job import Job

J = TypeVar("J", bound=Job)

# The stage that comes before all others, and writes down their jobs.
CHECK = "check"
# The stage that comes after all others, and brings history/ and MLflow up to date.
PUBLISH = "publish"

# The folder that translates each direction.
System = dict[Direction, Path]


@dataclass(frozen=True)
class Stage:
    name: str
    job: Job

    @property
    def record(self) -> Path:
        return layout.record_file(self.name)

    @property
    def outputs(self) -> list[Path]:
        return [*self.job.outputs, self.record]


@dataclass
class Graph:
    stages: dict[str, Stage] = field(default_factory=dict)  # each after its parents
    systems: dict[str, System] = field(default_factory=dict)
    sources: dict[Path, Location] = field(default_factory=dict)  # by the folder of their copies
    notes: list[str] = field(default_factory=list)
    blockers: list[str] = field(default_factory=list)  # these stop a run, but not a plan
    _producers: dict[Path, Stage] = field(default_factory=dict)

    def add(self, name: str, job: J) -> J:
        stage = Stage(name, job)
        if name in self.stages or any(path in self._producers for path in stage.outputs):
            raise ValueError(f"{name} repeats another stage's name or output")
        if unknown := [path for path in job.inputs if path not in self._producers]:
            raise ValueError(f"{name} reads {unknown}: each input must be a whole, earlier output")
        self.stages[name] = stage
        self._producers.update(dict.fromkeys(stage.outputs, stage))
        return job

    def producer(self, path: Path) -> Stage:
        return self._producers[path]

    def parents(self, stage: Stage) -> list[str]:
        return list(dict.fromkeys(self.producer(path).name for path in stage.job.inputs))

    @property
    def last_stages(self) -> list[Stage]:
        """Those whose outputs no stage reads."""
        parents = {name for stage in self.stages.values() for name in self.parents(stage)}
        return [stage for name, stage in self.stages.items() if name not in parents]

    def needed_for(self, targets: Iterable[str]) -> list[str]:
        """The targets and their ancestors, each after its parents."""
        needed = set(targets)
        for name, stage in reversed(self.stages.items()):
            if name in needed:
                needed.update(self.parents(stage))
        return [name for name in self.stages if name in needed]

    def find_system(self, name: str, direction: Direction) -> Path:
        """The folder of a system that is on this machine."""
        systems = self.systems
        if name not in systems:
            raise UserError(f"--system: there is no {name!r}; choose from {', '.join(systems)}")
        if direction not in systems[name]:
            covered = ", ".join(map(str, systems[name]))
            others = [other for other, system in systems.items() if direction in system]
            raise UserError(
                f"{name} does not translate {direction}; it has {covered}"
                + (f". Try --system {others[-1]}" if others else "")
            )
        if not (folder := systems[name][direction]).is_dir():
            raise UserError(f"{folder} is not here yet; run `teachback run`, or `dvc pull`")
        return folder

    def records_of(self, *kinds: type) -> list[Path]:
        return [stage.record for stage in self.stages.values() if isinstance(stage.job, kinds)]
