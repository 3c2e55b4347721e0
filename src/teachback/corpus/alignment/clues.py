"""What shows that sentences are a translation, and not unrelated. Clues add up, as log-odds.

Each is learnt from two texts' sentences, and from an array of the shape (pairs, 2) that has the
positions of those which are thought to match.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

_SLACK_LETTERS = 15  # short sentences vary most
_USUAL_VARIANCE = 0.4  # between unrelated sentences, for texts too short to show theirs
_FEWEST_PAIRS = 20  # to learn from


class Groups(NamedTuple):
    """Runs of one side's sentences, for each shape of bead and each place where it may end."""

    starts: Indices  # (shapes, places)
    ends: Indices  # (places,)


class Clue(Protocol):
    def within(self, rows: slice, columns: slice) -> Self:
        """For some sentences of the first text, and some of the second."""

    def of_pairs(self) -> Floats:
        """(rows, columns)"""

    def of_groups(self, rows: Groups, columns: Groups) -> Floats:
        """(shapes, rows' places, columns' places)"""


@dataclass(frozen=True)
class Lengths:
    """The logarithm of the ratio of two lengths, as a Student's t of 4 degrees."""

    first: Floats  # in letters
    second: Floats
    mean: float
    deviation: float  # in translations
    unrelated: float  # the deviation in sentences that are picked at random

    @classmethod
    def learn(cls, first: Floats, second: Floats, pairs: Indices) -> Self:
        ones, others = np.log(first + _SLACK_LETTERS), np.log(second + _SLACK_LETTERS)
        variances = [ones.var() + others.var(), _USUAL_VARIANCE]
        unrelated = 0.85 * float(np.average(variances, weights=[len(ones), _FEWEST_PAIRS])) ** 0.5
        mean, deviation = float(ones.mean() - others.mean()), 0.15
        if len(pairs) >= _FEWEST_PAIRS:
            ratios = ones[pairs[:, 0]] - others[pairs[:, 1]]
            mean = float(np.median(ratios))
            deviation = max(0.05, 1.4 * float(np.median(np.abs(ratios - mean))))
        return cls(first, second, mean, min(deviation, unrelated), unrelated)

    def within(self, rows: slice, columns: slice) -> Self:
        return replace(self, first=self.first[rows], second=self.second[columns])

    def of_pairs(self) -> Floats:
        return self._odds(self.first[:, None], self.second)

    def of_groups(self, rows: Groups, columns: Groups) -> Floats:
        first, second = (np.append(np.float32(0), x.cumsum()) for x in (self.first, self.second))
        first, second = (x[y.ends] - x[y.starts] for x, y in [(first, rows), (second, columns)])
        return self._odds(first[:, :, None], second[:, None])

    def _odds(self, first: Floats, second: Floats) -> Floats:
        errors = np.log(first + _SLACK_LETTERS) - self.mean - np.log(second + _SLACK_LETTERS)
        squares = errors * errors / 4
        odds = np.log((self.unrelated**2 + squares) / (self.deviation**2 + squares))
        return np.asarray(2.5 * odds + 4 * float(np.log(self.deviation / self.unrelated)))


@dataclass(frozen=True)
class ParagraphStarts:
    """Most translators keep the paragraphs. This learns how far these ones did."""

    first: Indices  # 1 where a sentence opens a paragraph, else 0
    second: Indices
    odds: Floats  # by the two sides' values

    @classmethod
    def learn(cls, first: Indices, second: Indices, pairs: Indices) -> Self:
        shares = [(np.bincount(x, minlength=2) + 0.01) / len(x) for x in (first, second)]
        counts = _FEWEST_PAIRS * np.outer(*shares)  # as if that many pairs had shown no link
        np.add.at(counts, (first[pairs[:, 0]], second[pairs[:, 1]]), 1)
        by_chance = np.outer(counts.sum(1), counts.sum(0)) / counts.sum()
        return cls(first, second, np.log(counts / by_chance).astype(np.float32))

    def within(self, rows: slice, columns: slice) -> Self:
        return replace(self, first=self.first[rows], second=self.second[columns])

    def of_pairs(self) -> Floats:
        return self.odds[:, self.second][self.first]

    def of_groups(self, rows: Groups, columns: Groups) -> Floats:
        first = self.first.take(rows.starts, mode="clip")
        return self.odds[first[:, :, None], self.second.take(columns.starts, mode="clip")[:, None]]
