"""Draws dev and test sets from bitext."""

import hashlib
import heapq
from collections.abc import Iterable, Iterator, Sequence, Set

import regex

from teachback.corpus.folder import Row
from teachback.corpus.normalisation import matching_key
from teachback.corpus.scripts import has_words

_MOST_OF_THE_BITEXT = 0.1  # for each of the two
_FEWEST_WORDS_IN_A_SENTENCE = 4
_TERMS_IN_A_WORD_LIST = 0.7  # glossaries have some long terms
_ENDS_A_SENTENCE = regex.compile(r"\p{Sentence_Terminal}\W*$")


def is_word_list(rows: Sequence[Row]) -> bool:
    """One side is enough, since a dictionary's other side may be a definition."""
    for side in zip(*rows, strict=True):
        if sum(map(_is_term, side)) >= _TERMS_IN_A_WORD_LIST * len(side):
            return True
    return False


def _is_term(text: str) -> bool:
    """A sentence may be as short, where a language builds long words, but has its full stop."""
    return not (_ENDS_A_SENTENCE.search(text) or has_words(text, _FEWEST_WORDS_IN_A_SENTENCE))


def draw_dev_and_test(
    rows: Iterable[Row], lines: int, seed: int, dev_keys: Set[str], test_keys: Set[str]
) -> tuple[list[Row], list[Row]]:
    """The rows with the lowest seeded hashes, so their order in the files does not matter.

    The keys are those of other pairs' sets. A row with one of them cannot be trained on anyway,
    so it is drawn first, for the same set. No sentence is drawn twice, whatever its translations.
    """
    total, for_dev, for_test = 0, list[Row](), list[Row]()

    def unshared() -> Iterator[Row]:
        nonlocal total
        for row in rows:
            total += 1
            keys = set(map(matching_key, row)) if dev_keys or test_keys else set()
            if keys & test_keys:
                for_test.append(row)
            elif keys & dev_keys:
                for_dev.append(row)
            else:
                yield row

    def rank(row: Row) -> bytes:
        return hashlib.sha256("\n".join([str(seed), *row]).encode()).digest()

    lowest = heapq.nsmallest(4 * lines, unshared(), key=rank)  # twice enough, to allow for repeats
    taken: set[str] = set()
    test, dev, spare = (
        list(_without_repeats(sorted(each, key=rank), taken))
        for each in (for_test, for_dev, lowest)
    )
    size = min(lines, int(_MOST_OF_THE_BITEXT * total), (len(dev) + len(test) + len(spare)) // 2)
    used = max(0, size - len(dev))
    return (dev + spare)[:size], (test + spare[used:])[:size]


def _without_repeats(rows: Iterable[Row], taken: set[str]) -> Iterator[Row]:
    for row in rows:
        if taken.isdisjoint(keys := set(map(matching_key, row))):
            taken |= keys
            yield row
