"""What every kind of stage declares: a name, a role, a version, its files and its result."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, ClassVar, Protocol, TypeVar, get_args

from pydantic import BaseModel

from teachback.config.base import Settings
from teachback.config.models import Architecture, Decoding, Runtime, Training
from teachback.config.sources import Origin
from teachback.corpus.sources.amounts import Amount
from teachback.corpus.sources.raw_text import RawSource
from teachback.evaluation.tables import AllScores
from teachback.events import Events

T = TypeVar("T")

# Each field of a job that holds paths is one or the other, such as `Input[list[Path]]`.
Input = Annotated[T, "input"]
Output = Annotated[T, "output"]
# Kubeflow shows a field that is marked so as a model, and any other as a dataset.
Model = Annotated[T, "model"]
SystemPath = Model[Path]  # a folder that translates, as in `Input[SystemPath]`


class Role(StrEnum):
    DATA = "data"
    TRAINING = "training"
    DECODING = "decoding"
    SCORING = "scoring"


@dataclass(frozen=True)
class Kind:
    name: str  # stored in records, so it never changes
    role: Role
    version: int  # raised when the same job would give another result
    change: str = ""  # what this version does differently; `plan` tells it to the user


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
    # After `teachback keep`. A kind that has gained inputs runs again even so, and should then
    # give later stages what it gave them before.
    is_kept: bool = False
    replies: Path | None = None  # a folder for what APIs have answered; it outlasts every run


class Result(BaseModel, frozen=True, defer_build=True):
    """What a stage counted or measured. It is stored, so a new field needs a default."""

    in_lineage: ClassVar[tuple[str, ...]] = ()  # the fields that `teachback lineage` shows
    not_metrics: ClassVar[tuple[str, ...]] = ()  # MLflow gets every number outside these fields


class Scored(Result, frozen=True):
    not_metrics = ("scores",)  # they have an experiment of their own

    scores: AllScores


@dataclass(frozen=True)
class Translating:
    """A corpus that a stage will decode, or a share of a sample of it."""

    system: Path
    text: Path
    decoding: Decoding
    max_lines: int | None = None
    share: float = 1


@dataclass(frozen=True)
class Learning:
    """A model that a stage will train."""

    architecture: Architecture
    vocabulary: Path
    training: Training
    dev: list[Path]


class Amounts(Protocol):
    """Roughly how much text there will be in one language, before any of it has been read."""

    def of(self, output: Path) -> Amount: ...

    def in_sources(self, sources: Iterable[RawSource]) -> Amount: ...


class Job(Settings):
    """All that a stage is told. Its result's type is the one that `run` is annotated with.

    A stage never sees params.yaml, so it cannot depend on a setting that the graph does not
    know of.
    """

    kind: ClassVar[Kind]
    # Whether it leaves work in `Context.resume` that holds only for the same inputs.
    resumes: ClassVar[bool] = False

    @abstractmethod
    def run(self, context: Context) -> Result: ...

    @classmethod
    def fields_marked(cls, mark: str) -> list[str]:
        """The names of its inputs, or of its outputs."""
        return [name for name, each in cls.model_fields.items() if mark in each.metadata]

    @classmethod
    def holds_models(cls, name: str) -> bool:
        """Whether that field is declared with `Model` or `SystemPath`."""
        declared = cls.model_fields[name]
        return _mentions("model", [declared.annotation, *declared.metadata])

    @property
    def inputs(self) -> list[Path]:
        return list(
            dict.fromkeys(paths_in([getattr(self, x) for x in self.fields_marked("input")]))
        )

    @property
    def outputs(self) -> list[Path]:
        return list(paths_in([getattr(self, name) for name in self.fields_marked("output")]))

    @property
    def frozen_outputs(self) -> list[Path]:
        """Outputs that are left in place when the stage runs again."""
        return []

    @property
    def translates(self) -> list[Translating]:
        """For the estimate of its time, and for choosing its pod."""
        return []

    @property
    def asks(self) -> list[Translating]:
        """What it will send to language models' APIs."""
        return []

    @property
    def learns(self) -> Learning | None:
        return None

    @property
    def cleans(self) -> list[RawSource]:
        """The sources that it will filter."""
        return []

    @property
    def pieces_wanted(self) -> int | None:
        """The size of the vocabulary that it writes, if that is known beforehand."""
        return None

    def amount(self, output: Path, amounts: Amounts) -> Amount | None:
        """The text that an output will hold. None stands for as much as its first input."""
        return None

    @property
    def members(self) -> list[Path]:
        """Earlier systems that decode whenever the system that it writes does."""
        return []

    @property
    def effort(self) -> float:
        """What those members then do, as a multiple of their usual search."""
        return 1

    def summary(self, result: Any) -> str | None:
        """A few words for the model card."""
        return None

    def caveats(self, result: Any) -> list[str]:
        """What a reader of the scores should know. The report and the run's summary say it."""
        return []

    def scores(self, result: Any) -> AllScores:
        """What it adds to the score tables."""
        return result.scores if isinstance(result, Scored) else {}


def paths_in(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, BaseModel | dict):
        yield from paths_in(list(dict(value).values()))
    elif isinstance(value, list):
        for item in value:
            yield from paths_in(item)


def _mentions(mark: str, annotations: Iterable[Any]) -> bool:
    return any(each == mark or _mentions(mark, get_args(each)) for each in annotations)
