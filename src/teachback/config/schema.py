"""params.yaml as a whole: one section for each step of the recipe."""

import math
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, PrivateAttr

from teachback.config.base import OneOrMore, Settings, added
from teachback.config.cluster import Cluster
from teachback.config.data import Data, Filters, Identifier, LanguageId, Vocabularies
from teachback.config.languages import Direction
from teachback.config.models import Architecture, Decoding, EngineName, Objective, Runtime, Training
from teachback.config.outside import AnyPretrained, LanguageModel, SystemName
from teachback.config.scoring import Scoring
from teachback.config.sources import FilteredSource, Location, Source
from teachback.config.steps import (
    FIRST_TEACHER,
    TEACHER,
    BackTranslation,
    Baseline,
    Combination,
    Control,
    Curve,
    Distillation,
    Multilingual,
    Rescoring,
    Selection,
    Student,
    SyntheticText,
    TeacherBt1,
    TrainedStep,
    teacher_name,
)
from teachback.config.tracking import Tracking
from teachback.config.trials import MAIN, Trial

Profile = Literal["demo", "small", "gpu", "wmt21"]
_Folders = Annotated[dict[Direction, Annotated[str, Field(min_length=1)]], Field(min_length=1)]


class Sample(NamedTuple):
    """How many segments are read from each source."""

    to_train_on: int
    to_score: int


class Config(Settings):
    version: Literal[1] = 1
    data: Data
    filters: Filters = Field(default_factory=Filters)
    language_id: LanguageId = Field(default_factory=LanguageId)
    vocabulary: Vocabularies = Field(default_factory=Vocabularies)
    engine: EngineName = "teachback"
    imported: dict[SystemName, _Folders] = Field(default_factory=dict)
    pretrained: dict[SystemName, AnyPretrained] = Field(default_factory=dict)
    training: Training = Field(default_factory=Training)
    baseline: Baseline = Field(default_factory=Baseline)
    control: Control = Field(default_factory=Control)
    curve: Curve = Field(default_factory=Curve)
    multilingual: Multilingual = Field(default_factory=Multilingual)
    back_translation: BackTranslation = Field(default_factory=BackTranslation)
    teacher_bt1: TeacherBt1 = Field(default_factory=TeacherBt1)
    distillation: Distillation = Field(default_factory=Distillation)
    student: Student = Field(default_factory=Student)
    rescoring: Rescoring = Field(default_factory=Rescoring)
    combination: Combination = Field(default_factory=Combination)
    selection: Selection = Field(default_factory=Selection)
    decoding: Decoding = Field(default_factory=Decoding)
    glossary: OneOrMore[Location] | None = added(None)
    scoring: Scoring = Field(default_factory=Scoring)
    tracking: Tracking = Field(default_factory=Tracking)
    cluster: Cluster = Field(default_factory=Cluster)
    runtime: Runtime = Field(default_factory=Runtime)
    variants: dict[SystemName, dict[str, Any]] = Field(default_factory=dict)

    _trial: Trial = PrivateAttr(MAIN)
    _sample: Sample | None = PrivateAttr(None)
    _notes: list[str] = PrivateAttr([])

    @property
    def trial(self) -> Trial:
        """The variant and the seed that are laid over params.yaml here."""
        return self._trial

    @property
    def notes(self) -> list[str]:
        """On the keys of earlier releases that were migrated."""
        return self._notes

    def on_sample(self, sample: Sample) -> Self:
        (copy := self.model_copy())._sample = sample
        return copy

    def most_segments(self, source: Source) -> int | None:
        if not self._sample:
            return None
        return (
            self._sample.to_train_on
            if isinstance(source, FilteredSource)
            else self._sample.to_score
        )

    @property
    def trained_steps(self) -> dict[str, TrainedStep]:
        """Those that `final` may descend from, by their keys."""
        is_on = {
            "baseline": True,
            "multilingual": self.multilingual.enabled,
            "teacher_bt1": self.bt_rounds > 1,
            "student": True,
            "combination": self.combination.enabled,
        }
        return {key: getattr(self, key) for key in is_on if is_on[key]}

    @property
    def fine_tuned(self) -> list[str]:
        """The names under `pretrained` that some step starts from."""
        inits = {dict(step)["init"] for step in self.trained_steps.values()}
        return [name for name in self.pretrained if name in inits]

    @property
    def language_models(self) -> dict[str, LanguageModel]:
        """Those under `pretrained` that are behind an API."""
        return {x: each for x, each in self.pretrained.items() if isinstance(each, LanguageModel)}

    def training_of(self, step: TrainedStep) -> Training:
        return step.training.over(self.training)

    @property
    def distilled_training(self) -> Training:
        """Dev loss rises as it learns, so earlier checkpoints would win if it validated."""
        own = self.distillation.training
        training = own.over(self.training_of(self.student))
        return own.over(training.model_copy(update={"validate_every": training.updates}))

    @property
    def control_training(self) -> Training:
        """The baseline's, for as many updates and tokens as the longest chain to `final`."""
        own = self.control.training.over(self.training_of(self.baseline))
        times = {"baseline": self.student.init == "baseline", "teacher_bt1": self.bt_rounds - 1}
        chain = [
            self.training_of(step)
            for key, step in self.trained_steps.items()
            for _ in range(times.get(key, 1))
        ]
        chain += [self.distilled_training] if self.distillation.from_rescoring else []
        tokens = sum(each.updates * each.batch_tokens for each in chain)
        updates = max(sum(each.updates for each in chain), math.ceil(tokens / own.batch_tokens))
        return self.control.training.over(own.model_copy(update={"updates": updates}))

    @property
    def objectives(self) -> list[Objective]:
        return self.multilingual.objectives if self.multilingual.enabled else []

    @property
    def possible_teachers(self) -> list[Objective]:
        return [self.selection.teacher] if self.selection.teacher else self.objectives

    @property
    def bt_rounds(self) -> int:
        """Each after the first needs a teacher of our own, trained on the one before."""
        if not self.back_translation.enabled:
            return 0
        return self.back_translation.rounds if self.multilingual.enabled else 1

    @property
    def last_teacher(self) -> str:
        return teacher_name(max(0, self.bt_rounds - 1))

    @property
    def teachers(self) -> list[str]:
        """Their names as candidates for `final`, in the order in which they are trained."""
        if self.bt_rounds > 1:
            return [FIRST_TEACHER, *map(teacher_name, range(1, self.bt_rounds))]
        return [TEACHER] if self.multilingual.enabled else []

    @property
    def pinned_final(self) -> str | None:
        return self.last_teacher if self.selection.final == TEACHER else self.selection.final

    def has_teacher(self, step: SyntheticText | Combination, direction: Direction) -> bool:
        if not step.enabled or self.multilingual.enabled:
            return step.enabled
        return step.teacher is not None and direction in self.directions_of(step.teacher)

    def has_text_to_distil(self, direction: Direction) -> bool:
        return self.distillation.text != "monolingual" or direction.source in self.data.monolingual

    def directions_of(self, outside_system: str) -> list[Direction]:
        if pretrained := self.pretrained.get(outside_system):
            return pretrained.directions or list(self.data.directions)
        return list(self.imported[outside_system])

    @property
    def identifiers(self) -> dict[str, Identifier]:
        """For each language that is filtered by one."""
        settings, data = self.language_id, self.data
        languages = data.languages if settings.bitext else sorted(data.monolingual)
        chosen = {each: settings.languages.get(each, settings.default) for each in languages}
        return {language: name for language, name in chosen.items() if name != "none"}

    def bilingual_model(self, step: Control | Student) -> Architecture:
        return step.model.over(self.baseline.model)

    @property
    def combiner_model(self) -> Architecture:
        return self.combination.model.over(self.multilingual.model)
