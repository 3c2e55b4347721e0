"""Judges a table's rows by the source's own column of scores."""

import math
from collections.abc import Callable

from teachback.config.sources import ScoreColumn
from teachback.corpus.readers.headings import Cells
from teachback.corpus.readers.segments import LOW_SCORE, NO_SCORE
from teachback.errors import UserError


def score_filter(
    wanted: ScoreColumn | None, header: Cells, width: int, file: str
) -> Callable[[Cells], str | None]:
    """It gives the reason to drop a row, or None to keep it."""
    if not wanted:
        return lambda _: None
    column, least = _position(wanted.column, header, width, file), wanted.min

    def find_fault(cells: Cells) -> str | None:
        try:
            score = float(cells[column].replace(",", "."))  # as much of the world writes decimals
        except (IndexError, ValueError):
            return NO_SCORE
        return NO_SCORE if math.isnan(score) else LOW_SCORE if score < least else None

    return find_fault


def _position(column: str | int, header: Cells, width: int, file: str) -> int:
    headings = [cell.strip().casefold() for cell in header]
    if isinstance(column, int) and column <= width:
        return column - 1
    if isinstance(column, str) and headings.count(column.casefold()) == 1:
        return headings.index(column.casefold())
    has = f"its headings are {', '.join(header[:30])}" if header else f"it has {width} columns"
    raise UserError(f"{file}: `score` needs one column {column}, but {has}")
