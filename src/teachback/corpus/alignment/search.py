"""Finds the beads of two texts: the few sentences of one that go with a few of the other.

A quick search of every position gives a rough path. The forward-backward algorithm then weighs
all the paths near it, which gives each bead a probability.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from teachback.corpus.alignment.clues import Clue, Groups, Indices

# Sentences on each side, with each shape's share of the beads that are not one to one.
# (0, 1) is as likely as (1, 0).
_SHAPES = {(1, 0): 0.15, (2, 1): 0.3, (1, 2): 0.3, (2, 2): 0.01, (3, 1): 0.045, (1, 3): 0.045}
_MOST = 3
_SKIP, _JUMP = 3.5, 12  # in nats: the rough path's costs for one sentence, and for any number
_IN_A_JUMP = np.log(0.5)
_ROWS_AT_ONCE, _MARGIN = 16, 8  # of the band around the rough path


class Match(NamedTuple):
    first: range
    second: range
    probability: float
    evidence: float


def rough_path(clues: Sequence[Clue]) -> Indices:
    """The pairs, of shape (pairs, 2), on the best path that matches sentences one to one."""
    evidence = reduce(np.add, (clue.of_pairs() for clue in clues))
    rows, columns = evidence.shape
    best = np.full((rows + 1, columns + 1), -_JUMP, np.float32)
    best[0, :2] = 0, -_SKIP
    highest = np.zeros(columns + 1, np.float32)  # anywhere above and to the left
    for above, row, own in zip(best, best[1:], evidence, strict=False):
        np.subtract(above, _SKIP, out=row)
        np.maximum(row[1:], above[:-1] + own, out=row[1:])
        np.maximum(row[1:], row[:-1] - _SKIP, out=row[1:])
        np.maximum.accumulate(np.maximum(highest, row), out=highest)
        np.maximum(row, highest - _JUMP, out=row)

    pairs, i, j = [], rows, columns
    while i and j:
        if best[i, j] == best[i - 1, j - 1] + evidence[i - 1, j - 1]:
            pairs.append((i := i - 1, j := j - 1))
        elif best[i, j] == best[i - 1, j] - _SKIP:
            i -= 1
        elif best[i, j] <= best[i, j - 1] - _SKIP:
            j -= 1
        else:
            i, j = divmod(int(best[: i + 1, : j + 1].argmax()), j + 1)
    return np.array(pairs[::-1], np.intp).reshape(-1, 2)


def likely_matches(
    clues: Sequence[Clue], size: tuple[int, int], path: Indices, irregular: float
) -> list[Match]:
    """Those more likely than not, which cannot overlap or cross. They are in order.

    `irregular` is the expected share of beads that are not one to one.
    """
    shapes = np.array([(1, 1), *_SHAPES])
    priors = np.log([1 - irregular, *(irregular * share for share in _SHAPES.values())])
    down, across = shapes.T[:, :, None]
    has_two_sides = across > 0
    rows, columns = size
    width = columns + 1 + _MOST  # the margin is for beads that would start before the texts
    forward, backward = np.full((2, (rows + 1 + _MOST) * width), -np.inf)
    forward[_MOST * width + _MOST] = backward[-1] = 0

    skips_down, skips_across = (
        np.where(_in_jumps(own, length), _IN_A_JUMP, priors[1])
        for own, length in zip(path.T, size, strict=True)
    )

    tiles = []
    for i, j in _band(path, rows, columns):
        groups = Groups((i - down).clip(0), i), Groups((j - across).clip(0), j)
        odds = reduce(np.add, (clue.of_groups(*groups) for clue in clues))
        odds = odds.transpose(1, 0, 2) * has_two_sides  # (rows, shapes, columns)
        ends = (i[:, None] + _MOST) * width + j + _MOST
        starts, scores = ends[:, None] - down * width - across, odds + priors[:, None]
        scores[:, 1] = skips_down[i - 1, None]
        skips = skips_across[j - 1].cumsum()  # over the second side's sentences, within a row
        for end, start, score in zip(ends, starts, scores, strict=True):
            reached = np.logaddexp(forward[end], np.logaddexp.reduce(forward[start] + score))
            forward[end] = np.logaddexp.accumulate(reached - skips) + skips
        tiles.append((i, j, ends, starts, scores, odds, skips))

    matches = []
    for i, j, ends, starts, scores, odds, skips in reversed(tiles):
        for end, start, score in zip(ends[::-1], starts[::-1], scores[::-1], strict=True):
            backward[end] = np.logaddexp.accumulate((backward[end] + skips)[::-1])[::-1] - skips
            np.logaddexp.at(backward, start, backward[end] + score)
        probabilities = np.exp(forward[starts] + scores + backward[ends][:, None] - forward[-1])
        for row, shape, column in np.argwhere(probabilities * has_two_sides > 0.5).tolist():
            (a, b), at = shapes[shape].tolist(), (row, shape, column)
            sides = range(i[row] - a, i[row]), range(j[column] - b, j[column])
            matches.append(Match(*sides, float(probabilities[at]), float(odds[at])))
    return sorted(matches, key=lambda match: match.first.start)


def _in_jumps(matched: Indices, length: int) -> NDArray[np.bool_]:
    """Where a passage is missing, one more sentence without a counterpart is no surprise."""
    bounds = np.concatenate([[-1], matched, [length]])
    after = np.searchsorted(bounds, np.arange(length))
    is_unmatched = bounds[after] != np.arange(length)
    return np.asarray(is_unmatched & (bounds[after] - bounds[after - 1] > _JUMP / _SKIP + 1))


def _band(path: Indices, rows: int, columns: int) -> Iterator[tuple[Indices, Indices]]:
    """Tiles of the positions between sentences that are near the path."""
    corners: NDArray[np.intp] = np.array([(0, 0), *path, (rows, columns)])
    for top in range(0, rows + 1, _ROWS_AT_ONCE):
        bottom = min(top + _ROWS_AT_ONCE, rows + 1)
        before, after = np.searchsorted(corners[:, 0], [top - 1, bottom + 1])
        left = corners[max(0, before - 1), 1] - _MARGIN
        right = corners[min(after, len(corners) - 1), 1] + _MARGIN
        yield np.arange(top, bottom), np.arange(max(0, left), min(right, columns) + 1)
