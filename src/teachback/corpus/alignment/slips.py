"""Notices bitext whose sides have slipped against each other, from their lengths alone.

A long sentence has a long translation. So in a stretch that has slipped by a few lines, the
lengths fit far better with one side shifted; and after a further slip they do not fit at all.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from teachback.corpus.readers.segments import Segment
from teachback.errors import UserError

Floats = NDArray[np.float64]

SLIPPED = "slipped"
_STOP_FROM_SHARE = 0.01
SEGMENTS_AT_ONCE, _OVERLAP = 10_000, 100

_SHIFTS = [by for by in range(-10, 11) if by]
_SHORTEST_SLIP = 25  # in clean corpora, fewer pairs than this may fit a shift by chance
_PAIRS_OF_ONE_STYLE = 500  # the usual ratio of lengths changes along a corpus
_SLACK_CHARACTERS = 15  # short lines vary most
_LEAST_DEVIATION = 0.08  # translations vary this much, even if these pairs happen not to
# In nats. One pair proves little, and a longer shift is less likely.
_MOST_FROM_A_PAIR, _LEAST_EVIDENCE, _EVIDENCE_A_LINE_SHIFTED = 4, 11, 2
# Correlations of the logarithms of lengths, which are about 0.9 in aligned text of any languages.
_FITS_FROM, _UNRELATED_BELOW = 0.5, 0.15
_WINDOW, _FEWEST_PAIRS = 50, 30  # that are judged together for being unrelated
# Lengths say little where they hardly vary, as in a sorted file, or in a list of words.
_LEAST_SPREAD, _SHORTEST_SENTENCES = 0.3, np.log(30)


@dataclass
class _Tally:
    judged: int = 0
    slipped: int = 0
    first_slip: int | str | None = None


def with_alignment_checked(
    segments: Iterable[Segment], note: Callable[[str], None]
) -> Iterator[Segment]:
    """For dev and test sets. Marks the pairs that have slipped, and refuses a file with many.

    Further references are checked against the first side.
    """
    for where, of_one_file in groupby(segments, attrgetter("where")):
        tallies: dict[int, _Tally] = defaultdict(_Tally)
        for segment, verdicts in _judged(of_one_file):
            for side, has_slipped in verdicts.items():
                tally = tallies[side]
                tally.judged += 1
                if has_slipped:
                    tally.slipped += 1
                    tally.first_slip = tally.first_slip or segment.number
            yield segment._replace(fault=segment.fault or SLIPPED) if verdicts.get(1) else segment
        for side, tally in tallies.items():
            if not tally.slipped:
                continue
            what = "the two sides" if side == 1 else f"reference {side}"
            finding = (
                f"the alignment of {what} slips near {where} {tally.first_slip}: the lengths of "
                f"about {tally.slipped:,} of {tally.judged:,} pairs do not match. Look there for a "
                "line that one side lacks. If the text is right, set `check_alignment` to false on "
                "this source"
            )
            if tally.slipped >= _STOP_FROM_SHARE * tally.judged:
                raise UserError(finding)
            note(finding)


def _judged(segments: Iterator[Segment]) -> Iterator[tuple[Segment, dict[int, bool]]]:
    """Each with whether it has slipped, for every side that it has beside the first."""
    waiting: list[tuple[Segment, dict[int, bool]]] = []
    while batch := list(islice(segments, SEGMENTS_AT_ONCE)):
        yield from waiting[:-_OVERLAP]
        waiting = waiting[-_OVERLAP:] + [(segment, {}) for segment in batch]
        sides = max((len(x.texts) for x, _ in waiting if not x.fault), default=0)
        # A further reference may have gaps, which are no fault of the other sides.
        whole = [(x, y) for x, y in waiting if len(x.texts) == sides and (sides > 2 or not x.fault)]
        for side in range(1, sides):
            pairs = [(x.texts, y) for x, y in whole if x.texts[0] and x.texts[side]]
            lengths = np.array([(len(x[0]), len(x[side])) for x, _ in pairs], float)
            for (_, verdicts), has_slipped in zip(pairs, find_slips(lengths).tolist(), strict=True):
                verdicts[side] = has_slipped or verdicts.get(side, False)
    yield from waiting


def find_slips(lengths: Floats) -> NDArray[np.bool_]:
    """`lengths` has the shape (pairs, 2)."""
    found = np.zeros(len(lengths), bool)
    if len(lengths) < _FEWEST_PAIRS:
        return found
    first, second = np.log(lengths + _SLACK_CHARACTERS).T
    shifted = np.array([np.roll(second, by) for by in [0, *_SHIFTS]])
    styles = np.array_split(first - shifted, max(1, len(first) // _PAIRS_OF_ONE_STYLE), axis=1)
    as_given, *costs = np.concatenate(list(map(_surprise, styles)), axis=1)
    for by, cost, other in zip(_SHIFTS, costs, shifted[1:], strict=True):
        least = _LEAST_EVIDENCE + _EVIDENCE_A_LINE_SHIFTED * abs(by)
        for stretch in _stretches(as_given - cost, least):
            found[stretch] |= _correlation(first[stretch], other[stretch]) >= _FITS_FROM

    logarithms, by_a_shift = np.log(lengths), found.copy()
    for start in range(0, len(found), _WINDOW):
        window = slice(max(0, min(start, len(found) - _WINDOW)), start + _WINDOW)
        if not by_a_shift[window].any() and _is_unrelated(logarithms[window]):
            before = max(0, start - 2 * _WINDOW)
            found[before + _first_mismatch(logarithms[before : window.stop]) : window.stop] = True
    return found


def _surprise(ratios: Floats) -> Floats:
    """Of each logarithm of a ratio, of shape (shifts, pairs), under a Student's t of 4 degrees.

    Its scale is from the shift that fits best, since most of these pairs may have slipped.
    """
    errors = ratios - np.median(ratios[0])
    deviation = max(_LEAST_DEVIATION, 1.48 * np.median(np.abs(errors), axis=1).min())
    return np.asarray(np.minimum(_MOST_FROM_A_PAIR, 2.5 * np.log1p((errors / deviation) ** 2 / 4)))


def _stretches(gains: Floats, least: float) -> Iterator[slice]:
    """The one with the highest sum, if that is enough; and then those on each side of it."""
    sums, unsearched = np.append(0, np.cumsum(gains)), [(0, len(gains))]
    while unsearched:
        low, high = unsearched.pop()
        if high - low >= _SHORTEST_SLIP:
            own = sums[low : high + 1]
            best = own[_SHORTEST_SLIP:] - np.minimum.accumulate(own)[:-_SHORTEST_SLIP]
            if best[last := int(best.argmax())] >= least:
                start, stop = low + int(own[: last + 1].argmin()), low + last + _SHORTEST_SLIP
                yield slice(start, stop)
                unsearched += [(low, start), (stop, high)]


def _is_unrelated(lengths: Floats) -> bool:
    can_tell = lengths.std(0).min() >= _LEAST_SPREAD and lengths.mean(0).max() > _SHORTEST_SENTENCES
    return bool(can_tell and _correlation(*lengths.T) < _UNRELATED_BELOW)


def _correlation(first: Floats, second: Floats) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) + 1e-9))


def _first_mismatch(lengths: Floats) -> int:
    """The position that best parts the pairs of usual length ratios from those after them."""
    ratios = lengths[:, 0] - lengths[:, 1]
    errors = np.abs(ratios - np.median(ratios))
    by_chance = np.abs(lengths[:, :1] - lengths[:, 1] - np.median(ratios)).mean()
    fit = np.cumsum(0.6 * by_chance - np.minimum(errors, 1.5 * by_chance))
    return min(int(np.argmax(np.append(0, fit))), len(lengths) - 1)
