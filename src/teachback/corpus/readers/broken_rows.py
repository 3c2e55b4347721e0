"""Finds the pieces of a delimited row that had an unquoted line break in a cell."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from math import log
from typing import NamedTuple

from teachback.corpus.readers.headings import Cells
from teachback.corpus.scripts import length_in_letters

_MOST_PIECES = 20
_LEAST_IMPROVEMENT = 0.1  # in the logarithm of the ratio of two sides' lengths


class FilledRow(NamedTuple):
    number: int
    cells: Cells
    empty_rows_before: int


def with_breaks_found(
    first: Sequence[FilledRow], rest: Iterable[FilledRow], width: int, text: Sequence[int]
) -> Iterator[tuple[FilledRow, bool]]:
    """Each row, and whether it is such a piece. `text` has the columns of the languages."""
    # Some programs leave out empty cells at the end. Two such rows may add up by chance.
    usual = {len(rows[0].cells) for rows in _joined(first, width) if len(rows) == 1}
    if width not in usual:
        usual |= {len(row.cells) for row in first}
    marked = (
        (row, len(rows) > 1 and not usual.issuperset(len(each.cells) for each in rows))
        for rows in _joined(chain(first, rest), width)
        for row in rows
    )
    lost_its_start = False
    for (row, is_piece), (after, _) in pairwise(chain(marked, [(FilledRow(0, [], 0), False)])):
        lost_its_end = _belongs(after.cells, row.cells, width - 1, text)
        yield row, is_piece or lost_its_start or lost_its_end
        lost_its_start = _belongs(row.cells, after.cells, 0, text)


def _joined(rows: Iterable[FilledRow], width: int) -> Iterator[list[FilledRow]]:
    """Short rows together, where they add up to a whole one. Any other row is alone."""
    pieces: list[FilledRow] = []
    for row in rows:
        pieces.append(row)
        while pieces:
            cells = 1 + sum(len(each.cells) - 1 for each in pieces)  # a break parts one in two
            if cells == width and all(len(each.cells) < width for each in pieces):
                yield pieces
                pieces = []
            elif cells >= width or len(pieces) > _MOST_PIECES or len(pieces[0].cells) == 1:
                yield [pieces.pop(0)]
            else:
                break
    yield from ([each] for each in pieces)


def _belongs(line: Cells, cells: Cells, column: int, text: Sequence[int]) -> bool:
    """Whether a line with no separator is part of the first or last cell of its neighbour.

    It might be a sentence with no translation, so the lengths of the two sides must gain by it.
    """
    if len(line) != 1 or len(text) != 2 or column not in text or len(cells) <= max(text):
        return False
    own, other = (1 + length_in_letters(cells[x]) for x in (column, sum(text) - column))
    joined = own + length_in_letters(line[0])
    return own > 1 and abs(log(own / other)) - abs(log(joined / other)) > _LEAST_IMPROVEMENT
