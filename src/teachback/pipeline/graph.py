"""Stages, and the graph that their files make of them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar

from teachback.config.languages import Direction, choose_direction
from teachback.config.sources import Location
from teachback.config.trials import MAIN, Trial
from teachback.errors import UserError
from teachback.pipeline import layout
from teachback.stages.job import Job, Role, paths_in

J = TypeVar("J", bound=Job)

# The stage that comes before all others, and writes down their jobs.
CHECK = "check"
# The stage that comes after all others, and brings history/ and MLflow up to date.
PUBLISH = "publish"

FINAL = "final"  # the system that ships

# The folder that translates each direction.
System = dict[Direction, Path]


def final_stage(direction: Direction) -> str:
    return f"{FINAL}-{direction}"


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
    trial: Trial = MAIN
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
        if undeclared := set(paths_in(job)) - {*job.inputs, *job.outputs}:
            raise ValueError(f"{name} has {undeclared} in fields that are not Input or Output")
        if unknown := [path for path in job.inputs if path not in self._producers]:
            raise ValueError(f"{name} reads {unknown}: each input must be a whole, earlier output")
        self.stages[name] = stage
        self._producers.update(dict.fromkeys(stage.outputs, stage))
        return job

    def add_system(self, name: str, directions: Iterable[Direction], folder: Path) -> Path:
        """Makes it a row of the score tables."""
        self.systems.setdefault(name, {}).update(dict.fromkeys(directions, folder))
        return folder

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def producer(self, path: Path) -> Stage:
        return self._producers[path]

    def parents(self, stage: Stage) -> list[str]:
        return list(dict.fromkeys(self.producer(path).name for path in stage.job.inputs))

    @property
    def last_stages(self) -> list[Stage]:
        """Those whose outputs no stage reads."""
        parents = {name for stage in self.stages.values() for name in self.parents(stage)}
        return [stage for name, stage in self.stages.items() if name not in parents]

    def stages_named(self, start: str) -> list[str]:
        """That stage, or else those of which it is the first words, such as `baseline`."""
        if start in self.stages:
            return [start]
        if found := [name for name in self.stages if name.startswith(f"{start}-")]:
            return found
        close = get_close_matches(start, self.stages, n=1)
        hint = f"did you mean {close[0]}?" if close else "`dvc stage list` has their names"
        raise UserError(f"there is no stage {start!r}; {hint}")

    def needed_for(self, targets: Iterable[str]) -> list[str]:
        """The targets and their ancestors, each after its parents."""
        needed = set(targets)
        for name, stage in reversed(self.stages.items()):
            if name in needed:
                needed.update(self.parents(stage))
        return [name for name in self.stages if name in needed]

    def system(self, name: str) -> System:
        if name not in self.systems:
            choices = ", ".join(self.systems)
            raise UserError(f"--system: there is no {name!r}; choose from {choices}")
        return self.systems[name]

    def find_system(
        self, name: str, source: str | None, target: str | None
    ) -> tuple[Direction, Path]:
        """The folder of a system that is on this machine, and the one direction that is meant."""
        system = self.system(name)
        if source and target and (asked := Direction((source, target))) not in system:
            others = [other for other, covered in self.systems.items() if asked in covered]
            raise UserError(
                f"{name} does not translate {asked}; it has {', '.join(map(str, system))}"
                + (f". Try --system {others[-1]}" if others else "")
            )
        direction = choose_direction(system, source, target)
        if not (folder := system[direction]).is_dir():
            raise UserError(f"{folder} is not here yet; run `teachback run`, or `dvc pull`")
        return direction, folder

    def records_of(self, *kinds: type, roles: Collection[Role] = ()) -> list[Path]:
        stages = self.stages.values()
        return [x.record for x in stages if isinstance(x.job, kinds) or x.job.kind.role in roles]


def longest_chain_first(
    costs: Mapping[str, float], parents: Mapping[str, Iterable[str]]
) -> list[str]:
    """Orders stages by the costliest chain that each starts. They are given parents first."""
    ahead = dict(costs)
    for name in reversed(list(costs)):
        for parent in parents[name]:
            ahead[parent] = max(ahead[parent], costs[parent] + ahead[name])
    return sorted(costs, key=ahead.__getitem__, reverse=True)
