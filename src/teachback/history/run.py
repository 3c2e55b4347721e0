"""A run: what each stage read and wrote, by DVC's hashes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from teachback.config.base import Settings
from teachback.config.languages import Direction
from teachback.config.loading import parse_config
from teachback.config.schema import Config
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.dvc.objects import Objects
from teachback.pipeline.execution.times import Times
from teachback.pipeline.fingerprint import short_hash
from teachback.pipeline.graph import CHECK, Graph, final_stage
from teachback.pipeline.recipe.recipe import build_graph
from teachback.stages.evaluate.evaluate import Evaluate
from teachback.stages.job import paths_in
from teachback.stages.record import JobSpec, Record

_ID_LENGTH = 8
_DECIDE_NOTHING = {"runtime", "tracking", "cluster", "variants"}


@dataclass(frozen=True)
class Artifact:
    """A corpus, a model or any other DVC output."""

    path: Path
    md5: str


@dataclass(frozen=True)
class Step:
    """One execution of a stage. A later run that did not rerun the stage has the same step."""

    stage: str
    fingerprint: str
    inputs: tuple[Artifact, ...]
    outputs: tuple[Artifact, ...]  # its record among them

    @classmethod
    def from_lock(cls, lock: Lock, stage: str) -> "Step":
        inputs, outputs = (
            tuple(
                Artifact(Path(each["path"]), each["md5"])
                for each in lock.stages[stage].get(key, [])
            )
            for key in ("deps", "outs")
        )
        return cls(stage, lock.fingerprint(stage), inputs, outputs)

    @cached_property
    def key(self) -> str:
        hashes = [each.md5 for each in (*self.inputs, *self.outputs)]
        return short_hash([self.stage, self.fingerprint, hashes])

    @property
    def products(self) -> list[Artifact]:
        return [each for each in self.outputs if each.path.parent != layout.RECORDS]

    @property
    def record_md5(self) -> str:
        return next(each.md5 for each in self.outputs if each.path.parent == layout.RECORDS)

    def output_under(self, folder: Path) -> Artifact | None:
        return next((each for each in self.outputs if each.path.is_relative_to(folder)), None)

    def record(self, objects: Objects) -> Record:
        return Record.model_validate_json(objects.read(self.record_md5))


class About(Settings):
    """What a lock does not say of its run."""

    format: Literal[1] = 1
    date: datetime
    label: str
    is_complete: bool
    teachback: str  # its version, with the commit if there is one
    sources: dict[Path, str]  # the user's path or URL, for each raw copy


@dataclass(frozen=True, eq=False)
class Run:
    id: str
    about: About
    lock: Lock
    times: Mapping[str, Times] = field(default_factory=dict)  # of the stages that it executed

    @cached_property
    def steps(self) -> dict[str, Step]:
        """Each after those that it reads from."""
        return {name: Step.from_lock(self.lock, name) for name in self.lock.stages if name != CHECK}

    @cached_property
    def config(self) -> Config:
        return parse_config(self.lock.params, f"the params.yaml of run {self.id}", self.lock.trial)

    @cached_property
    def graph(self) -> Graph:
        """As this teachback builds it from the run's settings."""
        return build_graph(self.config)

    @property
    def final_stages(self) -> dict[str, Direction]:
        """Those that it reached."""
        stages = {final_stage(each): each for each in self.config.data.primary_directions}
        return {name: direction for name, direction in stages.items() if name in self.steps}

    def evaluations(self, objects: Objects) -> dict[str, tuple[Step, Evaluate]]:
        """By the system that each scored."""
        jobs = ((step, step.record(objects).job) for step in self.steps.values())
        return {job.system: (step, job) for step, job in jobs if isinstance(job, Evaluate)}

    @property
    def settings(self) -> dict[str, Any]:
        """Those that decide results, with the defaults filled in."""
        return flatten(self.config.model_dump(mode="json", exclude=_DECIDE_NOTHING))

    @property
    def jobs_md5(self) -> str:
        """Known as soon as the run starts, which its id is not."""
        return self.lock.jobs_md5

    @property
    def title(self) -> str:
        partial = "" if self.about.is_complete else " (partial)"
        return f"{self.about.date.astimezone():%Y-%m-%d %H:%M} {self.about.label}{partial}"

    def records(self, objects: Objects) -> dict[str, Record]:
        return {name: step.record(objects) for name, step in self.steps.items()}

    def producer(self, artifact: Artifact) -> Step:
        return self._producers[artifact]

    @cached_property
    def _producers(self) -> dict[Artifact, Step]:
        return {each: step for step in self.steps.values() for each in step.outputs}


def run_id(steps: Iterable[Step]) -> str:
    """The same results have the same id, on any machine."""
    return short_hash(sorted(step.key for step in steps))[:_ID_LENGTH]


def job_settings(spec: JobSpec) -> dict[str, Any]:
    """A job, less its paths."""
    paths = {path.as_posix() for path in paths_in(spec.job)}
    return {
        key: value
        for key, value in flatten(spec.values).items()
        if paths.isdisjoint(value if isinstance(value, list) else [value])
    }


def flatten(values: Mapping[str, Any]) -> dict[str, Any]:
    """With dotted keys. A list of plain values stays a list."""

    def leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
        if isinstance(value, list) and any(isinstance(each, dict) for each in value):
            value = value[0] if len(value) == 1 else dict(enumerate(value, 1))
        if isinstance(value, Mapping):
            for key, each in value.items():
                yield from leaves(each, (*path, str(key)))
        elif value is not None:
            yield ".".join(path), value

    return dict(leaves(values, ()))
