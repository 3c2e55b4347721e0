"""Joins a student and its teacher: the teacher judges the student's best few translations."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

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
from teachback.translation.translator import LoneStudent, Rescorer

_FEWEST_LINES = 100
_USUAL_WEIGHTS = Features(student=0.5, teacher=0.5, reverse=1, length=0.3)  # for fewer lines
_RIDGE = 0.05  # the student's and the teacher's scores are so alike that they would cancel out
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
    kind = Kind("rescoring", Role.DECODING, version=2, change="dev chooses the student's search")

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
        gains = Bootstrap(self.metric, [references], self.direction.target).gains(
            [[hypothesis.text for hypothesis, _ in line] for line in judged]
        )
        return fit_weights([[features for _, features in line] for line in judged], gains)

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


def fit_weights(
    features: Sequence[Sequence[Features]], gains: Sequence[Sequence[float]]
) -> Features:
    """Ridge regression of the gains on the features, both as against the line's other candidates.

    With a few hundred lines it is steadier than a search for the best score.
    """
    x, y = (
        np.concatenate([np.array(line) - np.mean(line, axis=0) for line in each])
        for each in (features, gains)
    )
    x /= (spread := x.std(axis=0) + 1e-9)
    weights = np.linalg.solve(x.T @ x + _RIDGE * len(x) * np.eye(len(spread)), x.T @ y) / spread
    return Features(*np.round(weights / (np.abs(weights).max() or 1), 3).tolist())
