"""Which words of two languages go together, learnt from pairs that are mostly right.

A word stands for its first and last letters, since languages inflect at one end or the other.
A link needs more pairs than chance explains. A translation model would instead learn each rare
word from its one pair, and then vouch for that pair whether it is right or not.
"""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, count
from typing import TYPE_CHECKING

import numpy as np
import regex

from teachback.corpus.alignment.clues import Floats, Groups, Indices
from teachback.corpus.scripts import ANY_UNSPACED, UNSPACED_CLASS

if TYPE_CHECKING:  # most runs align nothing, and need not wait for SciPy
    from scipy.sparse import csr_array

Stems = tuple[str, ...]

_STEM_LETTERS = 4
_WORD = regex.compile(
    rf"\p{{Han}}|[{UNSPACED_CLASS}]+|\d+|[[\p{{L}}\p{{M}}]--[{UNSPACED_CLASS}]]+|[?!:(%]", regex.V1
)
_LEAST_ASSOCIATION = 6  # in nats
_SPELT_ALIKE = 0.7  # how often a name or a number is taken to recur in the translation
_TRUST = 0.2  # in each direction's evidence, as the words of a sentence are not independent


def stems_of(text: str) -> Stems:
    return tuple(dict.fromkeys(chain.from_iterable(map(_stems, text.split()))))


@lru_cache(1 << 16)
def _stems(token: str) -> Stems:
    found: list[str] = []
    for word in _WORD.findall(unicodedata.normalize("NFKC", token).casefold()):
        if word.isdecimal():
            found.append("".join(str(int(digit)) for digit in word))
        elif ANY_UNSPACED.match(word):
            found += (word[start : start + 3] for start in range(max(1, len(word) - 2)))
        else:
            found += (word[:_STEM_LETTERS], word[-_STEM_LETTERS:])
    return tuple(found)


def stem_tables(*sides: Sequence[Stems]) -> list[csr_array]:
    """For each side, whether a sentence has a stem. A stem has one column in all of them."""
    from scipy.sparse import csr_array

    columns = defaultdict[str, int](count().__next__)
    found = [np.fromiter(map(columns.__getitem__, chain.from_iterable(x)), np.intp) for x in sides]
    return [
        csr_array(
            (np.ones(len(own), np.float32), own, np.cumsum([0, *map(len, side)])),
            shape=(len(side), len(columns) + 1),
        )
        for own, side in zip(found, sides, strict=True)
    ]


@dataclass(frozen=True)
class WordLinks:
    """Each side loses for every linked word that it has, and gains if the other has its mate."""

    first: csr_array  # (sentences, links)
    second: csr_array
    losses: Floats  # (sides, links)
    gains: Floats

    @classmethod
    def learn(cls, first: csr_array, second: csr_array, pairs: Indices) -> WordLinks:
        """From two stem tables, and the rows of shape (pairs, 2) that are thought to match."""
        paired = first[pairs[:, 0]], second[pairs[:, 1]]
        together = (paired[0].T @ paired[1]).tocoo()
        counts = [side.sum(0) for side in paired]
        seen = [side.sum(0) for side in (first, second)]

        often = together.data > 1
        ends, both = np.array(together.coords)[:, often], together.data[often]
        by_chance = counts[0][ends[0]] * counts[1][ends[1]] / max(1, len(pairs))
        association = both * np.log(both / by_chance) - both + by_chance
        likely = (association > _LEAST_ASSOCIATION) & (both > by_chance) & (ends[0] != ends[1])
        best_first = np.flatnonzero(likely)[np.argsort(-association[likely], kind="stable")]

        alike = np.flatnonzero(seen[0] * seen[1])
        alike_both = (paired[0] * paired[1]).sum(0)[alike]
        balance = np.minimum(*seen)[alike] / np.maximum(*seen)[alike]

        links, gains, losses = [], [], []
        for side, other in enumerate([second, first]):
            best = best_first[np.unique(ends[side, best_first], return_index=True)[1]]
            links.append(link := np.concatenate([ends[:, best], [alike, alike]], axis=1))
            # One pair is left out of a learnt link's count, as it may be the one that is judged.
            hits = np.concatenate([both[best] - 1, alike_both + _SPELT_ALIKE * balance])
            chance = seen[1 - side][link[1 - side]] / (other.shape[0] + 1)
            recurs = np.maximum(chance, hits / (counts[side][link[side]] + 1))
            loss = _TRUST * np.log((1 - chance) / (1 - recurs))
            gains.append(_TRUST * np.log(recurs / chance) + loss)
            losses.append(np.eye(2)[:, [side]] * loss)
        ends, loss, gain = (np.concatenate(x, axis=-1) for x in (links, losses, gains))
        ends, loss, gain = (x[..., gain > 0] for x in (ends, loss, gain))
        return cls(first[:, ends[0]], second[:, ends[1]], loss.astype("f"), gain.astype("f"))

    def within(self, rows: slice, columns: slice) -> WordLinks:
        return replace(self, first=self.first[rows], second=self.second[columns])

    def of_pairs(self) -> Floats:
        gains = (self.first.multiply(self.gains).tocsr() @ self.second.T).toarray()
        losses = (self.first @ self.losses[0])[:, None], self.second @ self.losses[1]
        return np.asarray(gains - losses[0] - losses[1])

    def of_groups(self, rows: Groups, columns: Groups) -> Floats:
        """A link counts once in a group."""
        entries = [_entries(self.first, rows), _entries(self.second, columns)]
        present = np.zeros(len(self.gains), bool)
        present[entries[0][1]] = present[entries[1][1]] = True
        first, second = (
            _in_groups(sentences, present.cumsum()[links] - 1, present.sum(), groups)
            for (sentences, links), groups in zip(entries, (rows, columns), strict=True)
        )
        gains, losses = self.gains[present], self.losses[:, present]
        odds = (first * gains) @ second.transpose(0, 2, 1)
        return np.asarray(odds - (first @ losses[0])[:, :, None] - (second @ losses[1])[:, None])


def _entries(table: csr_array, groups: Groups) -> tuple[Indices, Indices]:
    """The rows and columns of the entries that the groups cover. SciPy's slicing is too slow."""
    top, bottom = groups.starts.min(), groups.ends.max()
    bounds = table.indptr[top : bottom + 1]
    return np.arange(top, bottom).repeat(np.diff(bounds)), table.indices[bounds[0] : bounds[-1]]


def _in_groups(sentences: Indices, links: Indices, width: int, groups: Groups) -> Floats:
    top = groups.starts.min()
    so_far = np.zeros((groups.ends.max() - top + 1, width), np.int8)  # overflow does no harm
    so_far[sentences - top + 1, links] = 1
    so_far = so_far.cumsum(0, np.int8)
    return np.asarray(so_far[groups.ends - top] != so_far[groups.starts - top], np.float32)
