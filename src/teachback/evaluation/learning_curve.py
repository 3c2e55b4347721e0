"""How chrF has grown with the bitext, and what more pairs would probably add."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from teachback.errors import UserError

MOST_TIMES_THE_BITEXT = 8  # as far ahead as the curve reaches back
_DOUBT_OF_A_GAIN = 1 / 3  # a curve may bend either way
_LEAST_SCATTER = 0.5  # in chrF: about what another seed does to a small model
# A curve is flat until its models begin to translate. Then each doubling adds about this much.
_TRANSLATES_FROM, _GAIN_ONCE_IT_DOES = 30, 5


@dataclass(frozen=True)
class Measured:
    pairs: int
    chrf: float


@dataclass(frozen=True)
class Forecast:
    pairs: int  # in all
    chrf: float
    low: float
    high: float


def forecast(curve: Sequence[Measured], more: int) -> Forecast:
    """Each doubling of the bitext is taken to close the same share of the distance to 100.

    The larger models count for more in that rate, and the forecast starts from the largest.
    """
    last = curve[-1]
    if more > (most := (MOST_TIMES_THE_BITEXT - 1) * last.pairs):
        raise UserError(f"a curve of {last.pairs:,} pairs says little beyond {most:,} more")
    pairs, chrf = np.array([(each.pairs, each.chrf) for each in curve]).T
    distance = np.maximum(100 - chrf, _LEAST_SCATTER)
    rate, level = np.polyfit(np.log(pairs), np.log(distance), 1, w=np.sqrt(pairs))
    errors = distance - np.exp(level) * pairs**rate
    variance = np.average(errors**2, weights=pairs) * len(curve) / (len(curve) - 2)
    gain = (100 - last.chrf) * (1 - (1 + more / last.pairs) ** min(float(rate), 0))
    margin = math.hypot(_DOUBT_OF_A_GAIN * gain, 2 * max(_LEAST_SCATTER, math.sqrt(variance)))
    expected = last.chrf + gain
    high = expected + margin
    if last.chrf < _TRANSLATES_FROM:
        high = max(high, last.chrf + _GAIN_ONCE_IT_DOES * math.log2(1 + more / last.pairs))
    return Forecast(last.pairs + more, expected, max(0, expected - margin), min(100, high))
