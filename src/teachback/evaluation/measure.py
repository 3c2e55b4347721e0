"""The one number that chooses among systems: a metric, or the mean of several."""

from collections.abc import Sequence
from functools import cache
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from teachback.evaluation.metrics import make_metric, with_gaps


def metrics_in(measure: str) -> list[str]:
    return measure.split("_")


class LineCounts:
    """sacrebleu's statistics for one metric. Systems often agree on a line, so they are kept."""

    def __init__(self, metric: str, references: Sequence[Sequence[str]], language: str) -> None:
        self._metric = make_metric(metric, language, with_gaps(references))
        self._counts = cache(self._count)

    def of(self, hypotheses: Sequence[str]) -> NDArray[np.float64]:
        return np.array([self._counts(*each) for each in enumerate(hypotheses)], float)

    def score(self, totals: NDArray[np.float64]) -> float:
        return float(self._metric._compute_score_from_stats(totals.tolist()).score)

    def _count(self, line: int, hypothesis: str) -> list[int]:
        metric = self._metric
        text, references = metric._preprocess_segment(hypothesis), metric._ref_cache[line]
        return list(metric._compute_segment_statistics(text, references))


class Measure:
    def __init__(self, name: str, references: Sequence[Sequence[str]], language: str) -> None:
        self.metrics = [LineCounts(each, references, language) for each in metrics_in(name)]

    def __call__(self, hypotheses: Sequence[str]) -> float:
        return fmean(each.score(each.of(hypotheses).sum(0)) for each in self.metrics)
