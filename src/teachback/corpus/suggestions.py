"""Orders a pool of sentences by what their translations would add to a bitext.

A word or a pair of words is worth as much as it is common in the pool, and each example of it that
the bitext already has leaves less to learn. The next sentence is the one with the most to add for
each of its words.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise

import numpy as np

from teachback.corpus.filters.near_copies import WORD
from teachback.corpus.scripts import count_words

_EXAMPLES_TO_HALF_LEARN = 4
_DISCOUNT = 0.75  # most of what the pool has once will never come again
# Short lines are the best value, but a model that learns from them writes too little. So the lines
# are put in equal bands by length, which take turns, long and short mixed.
_BANDS = 20
_TURNS = [(_BANDS // 2 + 7 * turn) % _BANDS for turn in range(_BANDS)]


def most_useful_first(pool: Sequence[str], translated: Iterable[str]) -> Iterator[int]:
    """Positions in the pool. Each takes it that those before it will be translated too."""
    coverage = _Coverage(pool, translated)
    bands: list[list[tuple[float, int]]] = [[] for _ in range(_BANDS)]
    for rank, line in enumerate(sorted(range(len(pool)), key=coverage.words.__getitem__)):
        heapq.heappush(bands[_BANDS * rank // len(pool)], (-coverage.gain(line), line))
    while any(bands):
        for band in filter(None, (bands[turn] for turn in _TURNS)):
            # Gains only fall, so a line that stays first once its gain is up to date is the best.
            while (fresh := (-coverage.gain(line := band[0][1]), line)) != band[0]:
                heapq.heapreplace(band, fresh)
            heapq.heappop(band)
            coverage.add(line)
            yield line


def within_words(order: Iterable[int], pool: Sequence[str], words: int) -> Iterator[int]:
    for line in order:
        if (words := words - count_words(pool[line])) < 0:
            return
        yield line


class _Coverage:
    def __init__(self, pool: Sequence[str], translated: Iterable[str]) -> None:
        self.words = [count_words(line) for line in pool]
        numbers: dict[str, int] = defaultdict(count().__next__)
        self._phrases = [np.array([numbers[x] for x in _phrases(line)], int) for line in pool]
        self._worth = np.bincount(np.concatenate(self._phrases)) - _DISCOUNT
        seen = Counter(x for line in translated for x in _phrases(line) if x in numbers)
        self._examples = np.array([seen[each] for each in numbers], int)

    def gain(self, line: int) -> float:
        """For each word. With n examples, n / (n + 4) of a phrase is taken to be learnt."""
        own = self._phrases[line]
        before = self._examples[own] + _EXAMPLES_TO_HALF_LEARN
        return float((self._worth[own] / (before * (before + 1))).sum()) / self.words[line]

    def add(self, line: int) -> None:
        self._examples[self._phrases[line]] += 1


def _phrases(line: str) -> Iterable[str]:
    words = WORD.findall(line.casefold())
    return dict.fromkeys([*words, *map(" ".join, pairwise(words))])
