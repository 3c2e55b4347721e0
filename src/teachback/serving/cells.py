"""Puts text in a spreadsheet so that it stays text, even if it begins with =."""

from typing import Any

_STARTS_A_FORMULA = tuple("=+-@\t\r")


def set_text(cell: Any, text: str) -> None:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", text)
    cell.data_type = "s"
    cell.quotePrefix = text.startswith(_STARTS_A_FORMULA)  # so too after someone edits it


def as_csv_text(text: str) -> str:
    """CSV has no types, and spreadsheets take a leading apostrophe to mean text."""
    return f"'{text}" if text.startswith(_STARTS_A_FORMULA) else text
