"""Joins a student and its teacher: the teacher judges the student's best few translations."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.config.steps import Metric
from teachback.corpus.folder import count_rows, read_column
from teachback.corpus.training_text import record_training_text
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
from teachback.translation.manifest import MEMBERS, Features, RescoringManifest, copy_system
from teachback.translation.translator import Rescorer

_FEWEST_LINES = 100
_USUAL_WEIGHTS = Features(student=0.5, teacher=0.5, reverse=1, length=0.3)  # for fewer lines
_RIDGE = 0.05  # the student's and the teacher's scores are so alike that they would cancel out


class Fitted(Result, frozen=True):
    weights: dict[str, float]


class FitRescoring(Job):
    kind = Kind("rescoring", Role.DECODING, version=1)

    direction: Direction
    teacher: Input[SystemPath]
    student: Input[SystemPath]
    dev: Input[Path]
    candidates: int
    metric: Metric
    decoding: Decoding
    out: Output[SystemPath]

    def run(self, context: Context) -> Fitted:
        for name, member in zip(MEMBERS, self.members, strict=True):
            copy_system(member, self.out / name)
        manifest = RescoringManifest(
            directions=[self.direction], candidates=self.candidates, weights=_USUAL_WEIGHTS
        )
        if count_rows(self.dev, self.direction.source) >= _FEWEST_LINES:
            manifest = manifest.model_copy(update={"weights": self._weights(manifest, context)})
        manifest.write(self.out)
        record_training_text(self.out, [], self.members)
        return Fitted(weights=manifest.weights._asdict())

    def _weights(self, manifest: RescoringManifest, context: Context) -> Features:
        sources, references = (list(read_column(self.dev, x)) for x in self.direction.languages)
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
        return [Translating(self.out, self.dev, self.decoding)]

    def summary(self, result: Fitted) -> str:
        return f"the teacher rescores the student's {self.candidates} best"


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
