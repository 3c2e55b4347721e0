"""Draws dev and test sets from bitext."""

import hashlib
import heapq
from collections.abc import Iterable

from teachback.corpus.folder import Row
from teachback.corpus.normalisation import matching_key

_MOST_OF_THE_BITEXT = 0.1  # for each of the two


def draw_dev_and_test(rows: Iterable[Row], lines: int, seed: int) -> tuple[list[Row], list[Row]]:
    """The rows with the lowest seeded hashes, so their order in the files does not matter.

    No sentence is drawn twice, whatever its translations.
    """
    total = 0

    def rank(row: Row) -> bytes:
        nonlocal total
        total += 1
        return hashlib.sha256("\n".join([str(seed), *row]).encode()).digest()

    drawn: list[Row] = []
    taken: set[str] = set()
    for row in heapq.nsmallest(4 * lines, rows, key=rank):  # twice enough, to allow for repeats
        if taken.isdisjoint(keys := set(map(matching_key, row))):
            drawn.append(row)
            taken |= keys
    each = min(lines, int(_MOST_OF_THE_BITEXT * total), len(drawn) // 2)
    return drawn[:each], drawn[each : 2 * each]
