"""params.yaml as a whole: one section for each step of the recipe."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from teachback.config.base import (
    Count,
    NonNegative,
    OneOrMore,
    Positive,
    PositiveRamp,
    Settings,
    expecting,
)
from teachback.config.cluster import Cluster
from teachback.config.data import Data, Filters, Identifier, LanguageId, Vocabularies
from teachback.config.languages import Direction
from teachback.config.models import (
    Architecture,
    Decoding,
    EngineName,
    Masking,
    Noise,
    Objective,
    Runtime,
    TaskWeights,
    Training,
)
from teachback.config.tracking import Tracking

Profile = Literal["demo", "small", "wmt21"]
Metric = Literal["bleu", "chrf"]
FinalCandidate = Literal["baseline", "student", "teacher-bt1", "combination"]
SCRATCH = "scratch"
_SystemName = Annotated[
    str, Field(pattern=r"^[a-z][a-z0-9_-]*$"), expecting("a name in lower case, such as last-year")
]
_Folders = Annotated[dict[Direction, Annotated[str, Field(min_length=1)]], Field(min_length=1)]
_Share = Annotated[float, Field(gt=0, lt=1)]


class TrainedStep(Settings):
    training: Training = Field(default_factory=Training)  # only the keys written here count


class Baseline(TrainedStep):
    init: str = SCRATCH  # or an imported system
    model: Architecture = Field(default_factory=Architecture)


class Multilingual(TrainedStep):
    init: str = SCRATCH  # or an imported system
    model: Architecture = Field(default_factory=Architecture)
    objectives: OneOrMore[Objective] = Field(default_factory=lambda: list(get_args(Objective)))
    temperature: PositiveRamp = 5.0
    task_weights: TaskWeights = Field(default_factory=TaskWeights)
    mlm: Masking = Field(default_factory=Masking)
    dae: Noise = Field(default_factory=Noise)


class SyntheticText(Settings):
    max_lines: Count | None = None
    shards: Count = 1


class TeacherBt1(TrainedStep):
    init: Literal["scratch", "teacher"] = "teacher"
    bt_share: _Share | None = None


class Student(TrainedStep):
    init: Literal["scratch", "baseline"] = "baseline"
    kd_ratios: OneOrMore[Positive] = Field(default_factory=lambda: [1.0, 2.0])
    use_bitext: bool = True


class Combination(TrainedStep):
    model: Architecture = Field(default_factory=Architecture)  # over multilingual.model
    init: Literal["scratch", "teacher-bt1"] = "teacher-bt1"
    with_source: Annotated[
        bool | list[Direction], expecting("true, false or a list of directions such as [ha-en]")
    ] = False
    dev_upsampling: Positive = 1.0
    kept_out_share: _Share = 0.5

    def reads_source(self, direction: Direction) -> bool:
        chosen = self.with_source
        return chosen if isinstance(chosen, bool) else direction in chosen


class Selection(Settings):
    metric: Metric = "bleu"
    teacher: Objective | None = None
    final: FinalCandidate | None = None
    combination_margin: NonNegative = 0.5


class Config(Settings):
    version: Literal[1] = 1
    data: Data
    filters: Filters = Field(default_factory=Filters)
    language_id: LanguageId = Field(default_factory=LanguageId)
    vocabulary: Vocabularies = Field(default_factory=Vocabularies)
    engine: EngineName = "teachback"
    imported: dict[_SystemName, _Folders] = Field(default_factory=dict)
    training: Training = Field(default_factory=Training)
    baseline: Baseline = Field(default_factory=Baseline)
    multilingual: Multilingual = Field(default_factory=Multilingual)
    back_translation: SyntheticText = Field(default_factory=SyntheticText)
    teacher_bt1: TeacherBt1 = Field(default_factory=TeacherBt1)
    distillation: SyntheticText = Field(default_factory=SyntheticText)
    student: Student = Field(default_factory=Student)
    combination: Combination = Field(default_factory=Combination)
    selection: Selection = Field(default_factory=Selection)
    decoding: Decoding = Field(default_factory=Decoding)
    tracking: Tracking = Field(default_factory=Tracking)
    cluster: Cluster = Field(default_factory=Cluster)
    runtime: Runtime = Field(default_factory=Runtime)

    def training_of(self, step: TrainedStep) -> Training:
        return step.training.over(self.training)

    @property
    def identifiers(self) -> dict[str, Identifier]:
        """For each language that is filtered by one."""
        settings, data = self.language_id, self.data
        languages = data.languages if settings.bitext else sorted(data.monolingual)
        chosen = {each: settings.languages.get(each, settings.default) for each in languages}
        return {language: name for language, name in chosen.items() if name != "none"}

    @property
    def combiner_model(self) -> Architecture:
        return self.combination.model.over(self.multilingual.model)
