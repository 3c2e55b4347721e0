"""Settings for each step of the recipe."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from teachback.config.base import (
    Count,
    NonNegative,
    OneOrMore,
    Positive,
    PositiveRamp,
    Settings,
    WeightRamp,
    added,
    expecting,
)
from teachback.config.languages import Direction
from teachback.config.models import (
    Architecture,
    Decoding,
    DecodingPrecision,
    Masking,
    Noise,
    Objective,
    TaskWeights,
    Training,
)

Metric = Literal["bleu", "chrf", "chrfpp", "bleu_chrf"]
FinalCandidate = Literal[
    "baseline", "control", "student", "teacher", "rescoring", "distilled", "combination",
    "teacher-bt0", "teacher-bt1", "teacher-bt2", "teacher-bt3", "teacher-bt4",
    "teacher-bt5", "teacher-bt6", "teacher-bt7", "teacher-bt8", "teacher-bt9",
]  # fmt: skip
SCRATCH = "scratch"
TEACHER = "teacher"  # in a setting, the last one
RESCORING, DISTILLED = "rescoring", "distilled"  # a teacher for distillation, and what it teaches
FIRST_TEACHER = "teacher-bt0"  # when others follow it; its scores are in its objective's row
_Share = Annotated[float, Field(gt=0, lt=1)]


def teacher_name(rounds_learnt: int) -> str:
    return f"{TEACHER}-bt{rounds_learnt}" if rounds_learnt else TEACHER


class TrainedStep(Settings):
    training: Training = Field(default_factory=Training)  # only the keys written here count


class Baseline(TrainedStep):
    init: str = SCRATCH
    model: Architecture = Field(default_factory=Architecture)


class Control(TrainedStep):
    enabled: bool = False
    model: Architecture = Field(default_factory=Architecture)  # over baseline.model


class Curve(Settings):
    enabled: bool = False


class Multilingual(TrainedStep):
    enabled: bool = True
    init: str = SCRATCH
    model: Architecture = Field(default_factory=Architecture)
    objectives: OneOrMore[Objective] = Field(default_factory=lambda: list(get_args(Objective)))
    temperature: PositiveRamp = 5.0
    helper_weight: WeightRamp = added(1.0)
    task_weights: TaskWeights = Field(default_factory=TaskWeights)
    mlm: Masking = Field(default_factory=Masking)
    dae: Noise = Field(default_factory=Noise)


class SyntheticText(Settings):
    enabled: bool = True
    teacher: str | None = None  # an outside system
    max_lines: Count | None = None
    shards: Count = 1
    beam_size: Count | None = None
    precision: DecodingPrecision | None = None

    def decoding(self, shared: Decoding) -> Decoding:
        precision = self.precision or shared.precision
        return shared.with_beam(self.beam_size).model_copy(update={"precision": precision})


class BackTranslation(SyntheticText):
    rounds: Annotated[int, Field(ge=1, le=10)] = 2
    tag: bool = True
    helpers: bool = False
    max_lines_for_teachers: Count | None = added(None)  # in each round but the last


class Distillation(SyntheticText, TrainedStep):
    text: Literal["bitext", "monolingual", "both"] = "bitext"
    # This and `training` are for a student that goes on to learn from its own rescoring.
    kd_ratio: NonNegative = added(1.0)

    @property
    def from_rescoring(self) -> bool:
        return self.enabled and self.teacher == RESCORING

    @property
    def for_first_student(self) -> bool:
        return self.enabled and self.teacher != RESCORING


class TeacherBt1(TrainedStep):
    init: str = TEACHER
    bt_share: _Share | None = None
    task_weights: TaskWeights = Field(default_factory=TaskWeights)  # over multilingual's


class Student(TrainedStep):
    init: str = "baseline"
    model: Architecture = Field(default_factory=Architecture)  # over baseline.model
    vocabulary: Literal["pair", "teacher"] | None = None  # only `pair` gives up the teacher's
    kd_ratios: OneOrMore[NonNegative] = Field(default_factory=lambda: [1.0, 2.0])
    use_bitext: bool = True
    bt_share: _Share | None = None


class Rescoring(Settings):
    enabled: bool = False
    candidates: Annotated[int, Field(ge=2, le=100)] = 8


class Combination(TrainedStep):
    enabled: bool = True
    teacher: str | None = None  # an outside system
    model: Architecture = Field(default_factory=Architecture)  # over multilingual.model
    init: str = TEACHER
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
