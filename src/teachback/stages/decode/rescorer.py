"""Joins a student and its teacher: the teacher judges the student's best few translations."""

from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from teachback.config.base import added
from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.config.steps import Metric
from teachback.corpus.folder import count_rows, read_column
from teachback.corpus.training_text import record_training_text
from teachback.evaluation.measure import Measure
from teachback.stages.job import (
    Context,
    Input,
    Job,
    Kind,
    Output,
    Result,
    Role,
    SystemPath,
    Translating,
)
from teachback.translation.manifest import MEMBERS, Features, RescoringManifest, Search, copy_system
from teachback.translation.translator import Judged, LoneStudent, Rescorer, ranked

_FEWEST_LINES = 100
_USUAL_WEIGHTS = Features(student=0.5, teacher=0.5, reverse=0.5, length=0.25)
# With a few hundred lines, a coarse grid does better on new text than a regression.
_WEIGHTS = [
    Features(1 - teacher, teacher, reverse, length)
    for teacher in (0.5, 0.0)
    for length in (0.0, 0.25, 0.5, 1.0, 2.0, 8.0)
    for reverse in (0.5, 0.25, 1.0, 0.0)
]
_LINES_FOR_A_SEARCH = 500
_LEAST_GAIN = 0.2  # a smaller one is as likely to be luck
_SHORT, _LONGEST = 0.98, 1.02  # beside the references; chrF would reward padding
_USUAL_SEARCHES = 4

_Dev = list[list[str]]  # the sources, and the references


class Tried(NamedTuple):
    score: float
    length: float  # beside the references'

    def beats(self, other: "Tried", by: float = 0) -> bool:
        return self.score > other.score + by and self.length <= max(_LONGEST, other.length)


def _scorer(references: list[str], language: str, metric: Metric) -> Callable[[list[str]], Tried]:
    measure, length = Measure(metric, [references], language), max(1, len("".join(references)))
    return lambda lines: Tried(measure(lines), len("".join(lines)) / length)


class Fitted(Result, frozen=True):
    weights: dict[str, float]
    search: Search = Search()


class FitRescoring(Job):
    kind = Kind("rescoring", Role.DECODING, version=5, change="it keeps the usual weights")

    direction: Direction
    teacher: Input[SystemPath]
    student: Input[SystemPath]
    dev: Input[Path]
    candidates: int
    metric: Metric
    decoding: Decoding
    knows_bt_tag: bool = added(False)
    out: Output[SystemPath]

    def run(self, context: Context) -> Fitted:
        for name, member in zip(MEMBERS, self.members, strict=True):
            copy_system(member, self.out / name)
        manifest = RescoringManifest(
            directions=[self.direction], candidates=self.candidates, weights=_USUAL_WEIGHTS
        )
        if count_rows(self.dev, self.direction.source) >= _FEWEST_LINES:
            dev = [list(read_column(self.dev, x)) for x in self.direction.languages]
            manifest = manifest.model_copy(update={"search": self._search(manifest, dev, context)})
            weights = self._weights(manifest, dev, context)
            manifest = manifest.model_copy(update={"weights": weights})
        manifest.write(self.out)
        record_training_text(self.out, [], self.members)
        return Fitted(weights=manifest.weights._asdict(), search=manifest.search)

    def _search(self, manifest: RescoringManifest, dev: _Dev, context: Context) -> Search:
        sources, references = (each[:_LINES_FOR_A_SEARCH] for each in dev)
        scored = _scorer(references, self.direction.target, self.metric)

        def tried(search: Search) -> Tried:
            own = manifest.model_copy(update={"search": search})
            student = LoneStudent(self.out, own, self.decoding, context.runtime)
            return scored(student.translate(sources, self.direction))

        return best_search(tried, self.knows_bt_tag)

    def _weights(self, manifest: RescoringManifest, dev: _Dev, context: Context) -> Features:
        sources, references = dev
        rescorer = Rescorer(self.out, manifest, self.decoding, context.runtime)
        judged = rescorer.judged(sources, self.direction)  # in full: no usual weight is 0
        return best_weights(judged, references, self.direction.target, self.metric)

    @property
    def members(self) -> list[Path]:
        return [self.teacher, self.student]

    @property
    def effort(self) -> float:
        """The student's beam holds every candidate, and the teacher reads each of them twice."""
        return self.candidates / self.decoding.beam_size

    @property
    def translates(self) -> list[Translating]:
        alone = Translating(
            self.student, self.dev, self.decoding, _LINES_FOR_A_SEARCH, share=_USUAL_SEARCHES
        )
        return [Translating(self.out, self.dev, self.decoding), alone]

    def summary(self, result: Fitted) -> str:
        return f"the teacher rescores the student's {self.candidates} best"


def best_search(tried: Callable[[Search], Tried], knows_bt_tag: bool) -> Search:
    """One setting at a time. A weak model stops early and repeats itself."""
    best = Search()
    to_beat = tried(best)

    def gains(**setting: float) -> bool:
        nonlocal best, to_beat
        trial = tried(search := best.model_copy(update=setting))
        if is_better := trial.beats(to_beat, by=_LEAST_GAIN):
            best, to_beat = search, trial
        return is_better

    if knows_bt_tag:
        gains(bt_tag=True)
    if to_beat.length < _SHORT:
        gains(patience=3)
    if gains(repetition_penalty=1.2):
        gains(repetition_penalty=1.5)
    gains(length_penalty=2.0 if to_beat.length < _SHORT else 1.0)
    return best


def best_weights(
    candidates: Sequence[Judged], references: list[str], language: str, metric: Metric
) -> Features:
    scored = _scorer(references, language, metric)
    trials = {x: scored([ranked(line, x)[0].text for line in candidates]) for x in _WEIGHTS}
    best = reduce(lambda best, x: x if trials[x].beats(trials[best]) else best, trials)
    return best if trials[best].beats(trials[_USUAL_WEIGHTS], by=_LEAST_GAIN) else _USUAL_WEIGHTS
