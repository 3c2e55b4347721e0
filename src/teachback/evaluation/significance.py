"""sacrebleu's paired bootstrap, with each system resampled once for all of its comparisons.

Its own `PairedTest` resamples both systems again for each pair. A test holds us to its figures.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from teachback.evaluation.metrics import make_metric, with_gaps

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
    """One metric on one test set. Every system is scored on the same resamples of its lines."""

    def __init__(self, metric: str, references: Sequence[Sequence[str]], language: str) -> None:
        self._metric = make_metric(metric, language, with_gaps(references))
        lines, rng = len(references[0]), np.random.default_rng(SEED)
        draws = (rng.choice(lines, size=lines) for _ in range(RESAMPLES))
        self._times_drawn = [np.bincount(x, minlength=lines).astype(np.uint8) for x in draws]
        self._counts = cache(self._count)  # systems often agree on a line, and `final` on all

    def resample(self, hypotheses: Sequence[str]) -> Resampled:
        counts = np.array([self._counts(*each) for each in enumerate(hypotheses)], float)
        totals = np.vstack(
            [counts.sum(0), *(times @ counts for times in self._times_drawn)]
        ).tolist()
        score, *samples = map(self._score, totals)
        return Resampled(score, np.array(samples))

    def score(self, hypotheses: Sequence[str]) -> float:
        """Of the whole set. It is quick for lines that it has seen."""
        counts = [self._counts(*each) for each in enumerate(hypotheses)]
        return self._score(np.sum(counts, axis=0).tolist())

    def _score(self, totals: list[float]) -> float:
        return float(self._metric._compute_score_from_stats(totals).score)

    def _count(self, line: int, hypothesis: str) -> list[int]:
        metric = self._metric
        text, references = metric._preprocess_segment(hypothesis), metric._ref_cache[line]
        return list(metric._compute_segment_statistics(text, references))
