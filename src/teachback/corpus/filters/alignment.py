"""Notices bitext whose sides have slipped against each other, from their lengths alone.

A long sentence has a long translation. Over a stretch of aligned lines the logarithms of the two
sides' lengths correlate at about 0.9, whatever the languages; after a slip, at about 0.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from teachback.corpus.readers.segments import Segment
from teachback.errors import UserError

Lengths = NDArray[np.float64]  # logarithms, of shape (pairs, 2)

_WINDOW = 50  # pairs that are judged together
_FEWEST_PAIRS = 30
_PAIRS_AT_ONCE = 200 * _WINDOW
_FURTHEST_SHIFT = 10
# Correlations. A window is misaligned if it fits far better shifted, or does not fit at all.
_ALIGNED_FROM, _UNRELATED_BELOW = 0.6, 0.15
_FITS_A_SHIFT_FROM, _GAIN_FROM_A_SHIFT = 0.7, 0.3
# Lengths say little where they hardly vary, as in a sorted file, or in a list of words.
_LEAST_SPREAD, _SHORTEST_SENTENCES = 0.3, np.log(30)
_STOP_FROM_SHARE = 0.01


def with_alignment_checked(
    segments: Iterable[Segment], note: Callable[[str], None]
) -> Iterator[Segment]:
    """Each file is judged when it ends. Further references are checked against the first side."""
    for where, of_one_file in groupby(segments, attrgetter("where")):
        checks: list[_Check] = []
        for segment in of_one_file:
            texts = segment.texts
            if not segment.fault or (len(texts) > 2 and len(texts) == len(checks) + 1):
                while len(checks) < len(texts) - 1:
                    checks.append(_Check())
                for check, other in zip(checks, texts[1:], strict=True):
                    check.add(texts[0], other, segment.number)
            yield segment
        for side, check in enumerate(checks, 1):
            check.finish()
            if check.slipped:
                _report(check, "the two sides" if side == 1 else f"reference {side}", where, note)


def _report(check: "_Check", what: str, where: str, note: Callable[[str], None]) -> None:
    finding = (
        f"the alignment of {what} slips near {where} {check.first_slip}: the lengths of about "
        f"{check.slipped:,} of {check.judged:,} pairs do not match"
    )
    if check.slipped < _STOP_FROM_SHARE * check.judged:
        note(finding)
        return
    raise UserError(
        f"{finding}. Look there for a line that one side lacks. If the text is right, "
        "set `check_alignment` to false on this source"
    )


@dataclass
class _Check:
    """Counts the pairs of one file that are in misaligned windows."""

    judged: int = 0
    slipped: int = 0
    first_slip: int | str | None = None
    # Of the last window that was judged, and then of the pairs that wait.
    _lengths: list[tuple[int, int]] = field(default_factory=list)
    _numbers: list[int | str] = field(default_factory=list)

    def add(self, first: str, second: str, number: int | str) -> None:
        if first and second:
            self._lengths.append((len(first), len(second)))
            self._numbers.append(number)
            if len(self._numbers) == _PAIRS_AT_ONCE:
                self.finish()

    def finish(self) -> None:
        """Judges the pairs that wait."""
        if len(self._lengths) < _FEWEST_PAIRS:
            return
        lengths = np.log(np.array(self._lengths, float))
        for start in range(_WINDOW if self.judged else 0, len(lengths), _WINDOW):
            end = min(start + _WINDOW, len(lengths))
            self.judged += end - start
            if _is_misaligned(lengths[max(0, end - _WINDOW) : end]):
                self.slipped += end - start
                if self.first_slip is None:
                    before = max(0, start - 2 * _WINDOW)
                    self.first_slip = self._numbers[before + _first_mismatch(lengths[before:end])]
        del self._lengths[:-_WINDOW], self._numbers[:-_WINDOW]


def _is_misaligned(lengths: Lengths) -> bool:
    first, second = lengths.T
    if (as_given := _correlation(first, second)) >= _ALIGNED_FROM:
        return False
    shifted = max(
        max(_correlation(first[by:], second[:-by]), _correlation(first[:-by], second[by:]))
        for by in range(1, _FURTHEST_SHIFT + 1)
    )
    if shifted >= max(_FITS_A_SHIFT_FROM, as_given + _GAIN_FROM_A_SHIFT):
        return True
    can_tell = lengths.std(0).min() >= _LEAST_SPREAD and lengths.mean(0).max() > _SHORTEST_SENTENCES
    return bool(can_tell and as_given < _UNRELATED_BELOW)


def _correlation(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) + 1e-9))


def _first_mismatch(lengths: Lengths) -> int:
    """The position that best parts the pairs of usual length ratios from those after them."""
    ratios = lengths[:, 0] - lengths[:, 1]
    errors = np.abs(ratios - np.median(ratios))
    by_chance = np.abs(lengths[:, :1] - lengths[:, 1] - np.median(ratios)).mean()
    fit = np.cumsum(0.6 * by_chance - np.minimum(errors, 1.5 * by_chance))
    return min(int(np.argmax(np.append(0, fit))), len(lengths) - 1)
