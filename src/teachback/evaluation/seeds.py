"""One system under several variants, each trained with one or more seeds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np

from teachback.evaluation.significance import Resampled
from teachback.evaluation.tables import MEAN

# variant -> direction -> one for each seed
Results = Mapping[str, Mapping[str, Sequence[Resampled]]]


@dataclass(frozen=True)
class Summary:
    variant: str
    direction: str  # or MEAN
    seeds: int
    mean: float
    deviation: float | None  # of the sample; one seed has none
    gain: float | None  # over the first variant
    p_value: float | None


def summarise(results: Results) -> Iterator[Summary]:
    """The paired bootstrap is of the seeds' mean score, so with one seed it is sacrebleu's."""
    directions = list(dict.fromkeys(each for row in results.values() for each in row))
    rows = {variant: _with_mean(row, directions) for variant, row in results.items()}
    first = next(iter(rows.values()))
    for variant, row in rows.items():
        for direction, seeds in row.items():
            own = _average(seeds)
            other = _average(first[direction]) if row is not first and direction in first else None
            yield Summary(
                variant=variant,
                direction=direction,
                seeds=len(seeds),
                mean=own.score,
                deviation=stdev(each.score for each in seeds) if len(seeds) > 1 else None,
                gain=own.score - other.score if other else None,
                p_value=own.p_value(other) if other else None,
            )


def _with_mean(
    row: Mapping[str, Sequence[Resampled]], directions: list[str]
) -> Mapping[str, Sequence[Resampled]]:
    if not 1 < len(row) == len(directions):
        return row
    return {**row, MEAN: list(map(_average, zip(*row.values(), strict=True)))}


def _average(results: Sequence[Resampled]) -> Resampled:
    samples = np.mean([each.samples for each in results], axis=0)
    return Resampled(fmean(each.score for each in results), samples)
