"""sacrebleu's paired bootstrap, with each system resampled once for all of its comparisons.

Its own `PairedTest` resamples both systems again for each pair. A test holds us to its figures.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from teachback.evaluation.measure import LineCounts, Measure

RESAMPLES, SEED = 1000, 12345  # sacrebleu's defaults
SIGNIFICANT_BELOW = 0.05


@dataclass(frozen=True)
class Resampled:
    score: float
    samples: NDArray[np.float64]

    @property
    def interval(self) -> float:
        """Half the width of the 95% interval."""
        from sacrebleu.significance import estimate_ci

        return float(estimate_ci(self.samples)[1])

    def p_value(self, other: "Resampled") -> float:
        from sacrebleu.significance import _compute_p_value

        differences = np.abs(self.samples - other.samples)
        if not differences.any():  # sacrebleu would call a system significantly unlike itself
            return 1.0
        return _compute_p_value(differences - differences.mean(), abs(self.score - other.score))


class Bootstrap:
    """One measure on one test set. Every system is scored on the same resamples of its lines."""

    def __init__(self, measure: str, references: Sequence[Sequence[str]], language: str) -> None:
        self._metrics = Measure(measure, references, language).metrics
        lines, rng = len(references[0]), np.random.default_rng(SEED)
        draws = (rng.choice(lines, size=lines) for _ in range(RESAMPLES))
        self._times_drawn = [np.bincount(x, minlength=lines).astype(np.uint8) for x in draws]

    def resample(self, hypotheses: Sequence[str]) -> Resampled:
        scores = np.mean([self._scores(each, hypotheses) for each in self._metrics], axis=0)
        return Resampled(float(scores[0]), scores[1:])

    def _scores(self, metric: LineCounts, hypotheses: Sequence[str]) -> list[float]:
        """Of the whole set, and then of each resample."""
        counts = metric.of(hypotheses)
        return list(map(metric.score, [counts.sum(0), *(x @ counts for x in self._times_drawn)]))
