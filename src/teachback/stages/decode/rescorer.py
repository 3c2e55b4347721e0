"""Joins a student and its teacher: the teacher judges the student's best few translations."""

from collections.abc import Callable, Sequence
from pathlib import Path

from teachback.config.base import added
from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.config.steps import Metric
from teachback.corpus.folder import count_rows, read_column
from teachback.corpus.training_text import record_training_text
from teachback.evaluation.metrics import score
from teachback.evaluation.significance import Bootstrap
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
_USUAL_WEIGHTS = Features(student=0.5, teacher=0.5, reverse=0.5, length=0.25)  # for fewer lines
# With a few hundred lines, a coarse grid does better on new text than a regression.
_WEIGHTS = [
    Features(1 - teacher, teacher, reverse, length)
    for teacher in (0.5, 0.0)
    for length in (0.0, 0.25, 0.5, 1.0, 2.0, 8.0)
    for reverse in (0.5, 0.25, 1.0, 0.0)
]
# Each setting's values, tried in this order. A weak model stops early and repeats itself.
_SEARCHES: dict[str, list[float]] = {
    "bt_tag": [True],
    "patience": [3],
    "repetition_penalty": [1.2, 1.5],
    "length_penalty": [1.0, 2.0],
}
_LINES_FOR_A_SEARCH = 500
_LEAST_GAIN = 0.2  # a smaller one is as likely to be luck
_LONGEST = 1.02  # beside the references; chrF would reward writing more than was said

_Dev = list[list[str]]  # the sources, and the references


class Fitted(Result, frozen=True):
    weights: dict[str, float]
    search: Search = Search()


class FitRescoring(Job):
    kind = Kind("rescoring", Role.DECODING, version=3, change="its weights must serve BLEU too")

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

        def tried(search: Search) -> tuple[float, float]:
            own = manifest.model_copy(update={"search": search})
            student = LoneStudent(self.out, own, self.decoding, context.runtime)
            lines = student.translate(sources, self.direction)
            found = score(lines, references, self.direction.target, names=[self.metric])
            return found[self.metric], len("".join(lines)) / max(1, len("".join(references)))

        return best_search(tried, self.knows_bt_tag)

    def _weights(self, manifest: RescoringManifest, dev: _Dev, context: Context) -> Features:
        sources, references = dev
        rescorer = Rescorer(self.out, manifest, self.decoding, context.runtime)
        judged = rescorer.judged(sources, self.direction)
        return best_weights(judged, references, self.direction.target, self.metric)

    @property
    def members(self) -> list[Path]:
        return [self.teacher, self.student]

    @property
    def translates(self) -> list[Translating]:
        searches = 1 + sum(map(len, _SEARCHES.values()))
        alone = Translating(self.student, self.dev, self.decoding, _LINES_FOR_A_SEARCH, searches)
        return [Translating(self.out, self.dev, self.decoding), alone]

    def summary(self, result: Fitted) -> str:
        return f"the teacher rescores the student's {self.candidates} best"


def best_search(tried: Callable[[Search], tuple[float, float]], knows_bt_tag: bool) -> Search:
    """One setting at a time. `tried` gives a search's score, and its relative length."""
    best = Search()
    best_score, best_length = tried(best)
    for key, values in _SEARCHES.items():
        for value in values if knows_bt_tag or key != "bt_tag" else []:
            own_score, length = tried(search := best.model_copy(update={key: value}))
            if own_score >= best_score + _LEAST_GAIN and length <= max(_LONGEST, best_length):
                best, best_score, best_length = search, own_score, length
    return best


def best_weights(
    judged: Sequence[Judged], references: list[str], language: str, metric: Metric
) -> Features:
    """BLEU always counts too, because chrF alone would choose the longest candidates."""
    metrics = [Bootstrap(name, [references], language) for name in dict.fromkeys([metric, "bleu"])]

    def total(weights: Features) -> float:
        chosen = [ranked(line, weights)[0].text for line in judged]
        return sum(each.score(chosen) for each in metrics)

    return max(_WEIGHTS, key=total)
