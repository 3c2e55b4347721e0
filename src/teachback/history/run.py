"""A run: what each stage read and wrote, by DVC's hashes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import TypeAdapter

from teachback.config.base import Settings, added
from teachback.config.in_effect import settings_in_effect
from teachback.config.languages import Direction
from teachback.config.migration import FORMER_MEANINGS, migrated
from teachback.config.models import Decoding
from teachback.config.params import parse_config, with_variant
from teachback.config.schema import Config
from teachback.config.scoring import Bar
from teachback.config.source_names import given_names
from teachback.config.trials import BASE
from teachback.evaluation.tables import Scoreboard
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.dvc.objects import Objects
from teachback.pipeline.execution.times import Times
from teachback.pipeline.fingerprint import short_hash
from teachback.pipeline.graph import CHECK, Graph, System, final_stage
from teachback.pipeline.recipe.recipe import build_graph
from teachback.stages.evaluate.evaluate import Evaluate
from teachback.stages.record import JobSpec, Record, gather_scores

_ID_LENGTH = 8
_OUR_FOLDERS = (f"{layout.OUTPUTS}/", f"{layout.REPORTS}/")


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


class Outline(Settings):
    """What a run stores of its settings and its recipe, so that later ones need not be the same."""

    settings: dict[str, Any]  # nested, as in params.yaml
    primary_directions: list[Direction]
    systems: dict[str, System]
    source_names: dict[Path, str]  # for the raw copies whose source the user gave a `name`

    @classmethod
    def of(cls, config: Config, graph: Graph) -> Self:
        given = dict(given_names(config.data))
        return cls(
            settings=settings_in_effect(config),
            primary_directions=list(config.data.primary_directions),
            systems=graph.systems,
            source_names={copy: given[x] for copy, x in graph.sources.items() if x in given},
        )


class About(Settings):
    """What a lock does not say of its run."""

    format: Literal[1] = 1
    date: datetime
    label: str
    is_complete: bool
    teachback: str  # its version, with the commit if there is one
    sources: dict[Path, str]  # the user's path or URL, for each raw copy
    outline: Outline | None = added(None)  # 0.3.1 and earlier stored none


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
        """As this teachback reads its params.yaml. To read the run itself, use `outline`."""
        params, trial = self.lock.params, self.lock.trial
        if not self.about.outline:
            params, _ = migrated(with_variant(params, trial.variant), FORMER_MEANINGS)
            params["variants"] = {trial.variant: {}} if trial.variant != BASE else {}
        return parse_config(params, f"the params.yaml of run {self.id}", trial)

    @cached_property
    def graph(self) -> Graph:
        """As this teachback builds it from the run's settings."""
        return build_graph(self.config)

    @cached_property
    def outline(self) -> Outline:
        return self.about.outline or Outline.of(self.config, self.graph)

    @property
    def primary_directions(self) -> list[Direction]:
        return self.outline.primary_directions

    @property
    def systems(self) -> dict[str, System]:
        """The rows of its score tables, whether or not it reached them."""
        return self.outline.systems

    @property
    def decoding(self) -> Decoding:
        return Decoding.model_validate(self._settings["decoding"])

    @property
    def bar(self) -> Bar:
        """As it was when the run was made."""
        return TypeAdapter(Bar).validate_python(self._settings.get("scoring", {}).get("bar", {}))

    @property
    def final_stages(self) -> dict[str, Direction]:
        """Those that it reached."""
        stages = {final_stage(each): each for each in self.primary_directions}
        return {name: direction for name, direction in stages.items() if name in self.steps}

    def model(self, stage: str) -> Artifact | None:
        """None if that stage makes none, or was not reached."""
        return self.steps[stage].output_under(layout.MODELS) if stage in self.steps else None

    def maker(self, md5: str) -> Step:
        """The first to write it. A later one, such as a selection, only copies."""
        return next(x for x in self.steps.values() if md5 in (y.md5 for y in x.outputs))

    def evaluations(self, objects: Objects) -> dict[str, tuple[Step, Evaluate]]:
        """By the system that each scored."""
        jobs = ((step, step.record(objects).job) for step in self.steps.values())
        return {job.system: (step, job) for step, job in jobs if isinstance(job, Evaluate)}

    @property
    def settings(self) -> dict[str, Any]:
        """Those that its stages ran with, by their dotted keys."""
        return flatten(self._settings)

    @cached_property
    def _settings(self) -> dict[str, Any]:
        return dict(migrated(self.outline.settings)[0])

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

    def scores(self, objects: Objects) -> Scoreboard:
        return gather_scores(self.records(objects).values())

    def producer(self, artifact: Artifact) -> Step:
        return self._producers[artifact]

    @cached_property
    def _producers(self) -> dict[Artifact, Step]:
        return {each: step for step in self.steps.values() for each in step.outputs}


def run_id(steps: Iterable[Step]) -> str:
    """The same results have the same id, on any machine."""
    return short_hash(sorted(step.key for step in steps))[:_ID_LENGTH]


def job_settings(spec: JobSpec) -> dict[str, Any]:
    """A job, less its paths. Its kind may have gone since."""
    return {key: value for key, value in flatten(spec.values).items() if not _holds_paths(value)}


def _holds_paths(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return any(str(each).startswith(_OUR_FOLDERS) for each in items)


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
