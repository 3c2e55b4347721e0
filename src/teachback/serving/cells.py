"""Puts text in a spreadsheet so that it stays text, even if it begins with =."""

from typing import Any

from teachback.formats.pieces import STARTS_A_FORMULA


def set_text(cell: Any, text: str) -> None:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", text)
    cell.data_type = "s"
    cell.quotePrefix = text.startswith(STARTS_A_FORMULA)  # so too after someone edits it
