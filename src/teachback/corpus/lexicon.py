"""Which words translate which, learnt from sentence pairs alone: IBM model 1 (Brown et al. 1993).

A word may be anything that can be hashed, such as a string or the number of a subword.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

W = TypeVar("W", bound=Hashable)
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

_MOST_CELLS = 20_000_000  # pairs of words that meet in a sentence; each takes about 60 bytes
_ITERATIONS = 4
_TENSION = 2.0  # favours words at like places in the two sentences (Dyer et al. 2013)
_NULL_CHANCE = 0.08  # that a word translates nothing
# Added to each word's count, or a rare word would claim all that it meets (Moore 2004).
_UNSEEN_COUNT = 2.0


@dataclass(frozen=True)
class Lexicon(Generic[W]):
    """A sparse table of P(target word | source word), in order of source and then of target."""

    source_ids: dict[W, int]
    target_ids: dict[W, int]
    sources: Integers
    targets: Integers
    probabilities: Floats
    counts: Floats  # how often the two are expected to be aligned

    @classmethod
    def learn(cls, pairs: Iterable[tuple[Sequence[W], Sequence[W]]]) -> Self:
        """Reads only as many pairs as bound its time and memory: about 50,000 sentences."""
        source_ids: dict[W, int] = {}
        target_ids: dict[W, int] = {}
        sources, targets, cells = [], [], 0
        for source, target in pairs:
            if source and target:
                sources.append([source_ids.setdefault(x, len(source_ids)) for x in source])
                targets.append([target_ids.setdefault(x, len(target_ids)) for x in target])
                if (cells := cells + len(source) * len(target)) > _MOST_CELLS:
                    break
        source_of, target_of, place_of, prior = _cells(sources, targets)
        width = max(len(target_ids), 1)
        keys, entry_of = np.unique(source_of * width + target_of, return_inverse=True)
        rows, columns = np.divmod(keys, width)
        words = _flat(targets)
        null = _NULL_CHANCE * np.bincount(words)[words] / max(len(words), 1)

        probabilities = counts = np.ones(len(keys))
        for _ in range(_ITERATIONS):
            chances = probabilities[entry_of] * prior
            totals = np.bincount(place_of, chances) + null
            counts = np.bincount(entry_of, chances / totals[place_of]).astype(np.float64)
            probabilities = counts / (np.bincount(rows, counts) + _UNSEEN_COUNT)[rows]
        return cls(source_ids, target_ids, rows, columns, probabilities, counts)

    def best(self, least_count: float = 1.0) -> dict[W, tuple[W, float]]:
        """Each source word's likeliest translation, with its probability."""
        sources, targets = list(self.source_ids), list(self.target_ids)
        seen = np.flatnonzero(self.counts >= least_count)
        return {
            sources[self.sources[x]]: (targets[self.targets[x]], float(self.probabilities[x]))
            for x in seen[np.argsort(self.probabilities[seen], kind="stable")]
        }


def _cells(
    sources: list[list[int]], targets: list[list[int]]
) -> tuple[Integers, Integers, Integers, Floats]:
    """For every two words that meet: both, the target's place in the text, and a link's chance."""
    widths, heights = (np.array(list(map(len, x)), dtype=np.int64) for x in (sources, targets))
    sentence = np.repeat(np.arange(len(heights)), heights)  # of each target word
    height = (_counting_within(heights) + 0.5) / heights[sentence]
    place_of = np.repeat(np.arange(len(sentence)), widths[sentence])
    column, sentence = _counting_within(widths[sentence]), sentence[place_of]
    prior = np.exp(-_TENSION * np.abs((column + 0.5) / widths[sentence] - height[place_of]))
    prior *= (1 - _NULL_CHANCE) / np.bincount(place_of, prior)[place_of]
    source_of = _flat(sources)[(np.cumsum(widths) - widths)[sentence] + column]
    return source_of, _flat(targets)[place_of], place_of, prior


def _counting_within(lengths: Integers) -> Integers:
    """[2, 3] gives [0, 1, 0, 1, 2]."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def _flat(sentences: list[list[int]]) -> Integers:
    return np.fromiter(chain.from_iterable(sentences), dtype=np.int64)
