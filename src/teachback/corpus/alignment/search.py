"""Finds the beads of two texts: the few sentences of one that go with a few of the other.

A quick search of every position gives a rough path. The forward-backward algorithm then weighs
all the paths near it, which gives each bead a probability.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from teachback.corpus.alignment.word_links import Floats, Groups, Indices, WordLinks

# Sentences on each side, with each shape's share of the beads that are not one to one.
_SHAPES = {(1, 0): 0.2, (2, 1): 0.25, (1, 2): 0.25, (2, 2): 0.02, (3, 1): 0.03, (1, 3): 0.03}
_MOST = 3
_SKIP, _JUMP = 3.5, 12  # in nats: the rough path's costs for one sentence, and for any number
_ROWS_AT_ONCE, _MARGIN = 16, 8  # of the band around the rough path
_SLACK_LETTERS = 15  # short sentences vary most


class Match(NamedTuple):
    first: range
    second: range
    probability: float
    evidence: float


@dataclass(frozen=True)
class Lengths:
    """The logarithm of the ratio of two lengths, as a Student's t of 4 degrees."""

    mean: float
    deviation: float  # in translations
    unrelated: float  # the deviation in sentences that are picked at random

    @classmethod
    def learn(cls, first: Floats, second: Floats, pairs: Indices) -> "Lengths":
        first, second = np.log(first + _SLACK_LETTERS), np.log(second + _SLACK_LETTERS)
        unrelated = max(0.1, 0.85 * float(np.sqrt(first.var() + second.var())))
        if len(pairs) < 20:
            return cls(float(first.mean() - second.mean()), min(0.15, unrelated), unrelated)
        ratios = first[pairs[:, 0]] - second[pairs[:, 1]]
        mean = float(np.median(ratios))
        deviation = max(0.05, 1.4 * float(np.median(np.abs(ratios - mean))))
        return cls(mean, min(deviation, unrelated), unrelated)

    def evidence(self, first: Floats, second: Floats) -> Floats:
        errors = np.log(first + _SLACK_LETTERS) - self.mean - np.log(second + _SLACK_LETTERS)
        squares = errors * errors / 4
        odds = np.log((self.unrelated**2 + squares) / (self.deviation**2 + squares))
        return np.asarray(2.5 * odds + 4 * float(np.log(self.deviation / self.unrelated)))


@dataclass(frozen=True)
class Evidence:
    """For two texts: the log-odds that some sentences are a translation rather than unrelated."""

    lengths: Lengths
    letters: tuple[Floats, Floats]
    links: WordLinks

    def of_pairs(self) -> Floats:
        first, second = self.letters
        return self.lengths.evidence(first[:, None], second) + self.links.of_pairs()

    def of_groups(self, rows: Groups, columns: Groups) -> Floats:
        """Of the shape (shapes, rows, columns)."""
        first, second = (
            (so_far := np.append(0, letters.cumsum()))[groups.ends] - so_far[groups.starts]
            for letters, groups in zip(self.letters, (rows, columns), strict=True)
        )
        by_length = self.lengths.evidence(first[:, :, None], second[:, None])
        return by_length + self.links.of_groups(rows, columns)


def rough_path(evidence: Floats) -> Indices:
    """The pairs, of shape (pairs, 2), on the best path that matches sentences one to one."""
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


def likely_matches(evidence: Evidence, path: Indices, irregular: float) -> list[Match]:
    """Those more likely than not, which cannot overlap or cross. They are in order.

    `irregular` is the expected share of beads that are not one to one.
    """
    shapes = np.array([(1, 1), *_SHAPES])
    priors = np.log([1 - irregular, *(irregular * share for share in _SHAPES.values())])
    down, across = shapes.T[:, :, None]
    has_two_sides = across > 0
    rows, columns = map(len, evidence.letters)
    width = columns + 1 + _MOST  # the margin is for beads that would start before the texts
    forward, backward = np.full((2, (rows + 1 + _MOST) * width), -np.inf)
    forward[_MOST * width + _MOST] = backward[-1] = 0

    tiles = []
    for i, j in _band(path, rows, columns):
        odds = evidence.of_groups(Groups((i - down).clip(0), i), Groups((j - across).clip(0), j))
        odds = odds.transpose(1, 0, 2) * has_two_sides  # (rows, shapes, columns)
        ends = (i[:, None] + _MOST) * width + j + _MOST
        starts, scores = ends[:, None] - down * width - across, odds + priors[:, None]
        skips = priors[1] * np.arange(len(j))  # over the second side's sentences, within a row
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


def _band(path: Indices, rows: int, columns: int) -> Iterator[tuple[Indices, Indices]]:
    """Tiles of the positions between sentences that are near the path."""
    corners: NDArray[np.intp] = np.array([(0, 0), *path, (rows, columns)])
    for top in range(0, rows + 1, _ROWS_AT_ONCE):
        bottom = min(top + _ROWS_AT_ONCE, rows + 1)
        before, after = np.searchsorted(corners[:, 0], [top - 1, bottom + 1])
        left = corners[max(0, before - 1), 1] - _MARGIN
        right = corners[min(after, len(corners) - 1), 1] + _MARGIN
        yield np.arange(top, bottom), np.arange(max(0, left), min(right, columns) + 1)
