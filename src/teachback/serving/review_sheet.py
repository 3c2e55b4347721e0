"""The sheet that a reviewer corrects. As it stands, it is a memory and a training source."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.styles import Alignment, Font

from teachback.config.languages import Direction
from teachback.corpus.readers.review import DRAFT, TICK
from teachback.formats.pieces import STARTS_A_FORMULA
from teachback.translation.text.spans import without_marks
from teachback.translation.text.translator import Translation

_WIDTHS = dict(zip("ABCDEFGHIJ", (56, 56, 12, 16, 24, 56, 11, 12, 56, 56), strict=True))
_OF_A_MEMORY = ("memory", "similar to", "approved as")


def review_order(line: Translation) -> tuple[bool, bool, float]:
    """Flagged lines come first, then the least sure, and last those that are approved already."""
    return not line.flags, line.is_approved, line.confidence


def write_review_sheet(
    translated: Iterable[tuple[str, Translation]], direction: Direction, out: Path
) -> None:
    """A line that is repeated is listed at its first place."""
    first: dict[str, tuple[str, Translation]] = {}
    for place, each in translated:
        if (
            each.flags or each.is_approved or each.text != each.source or each.confidence < 1
        ):  # so it had words
            first.setdefault(each.source, (place, each))
    sheet = (workbook := openpyxl.Workbook()).active
    sheet.title, sheet.freeze_panes = "review", "A2"
    has_memory = any(each.is_approved or each.near_match for _, each in first.values())
    headings = [*direction.languages, "confidence", "flags", "place", DRAFT, TICK]
    sheet.append([*headings, *(_OF_A_MEMORY if has_memory else ())])
    sheet.column_dimensions["F"].hidden = True  # by which an edit is known
    for cell in sheet[1]:
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = _WIDTHS[cell.column_letter]
    wrapped = Alignment(wrap_text=True, vertical="top")
    for row, (place, each) in enumerate(
        sorted(first.values(), key=lambda x: review_order(x[1])), 2
    ):
        sheet.cell(row, 3, round(each.confidence, 3)).alignment = wrapped
        texts = {1: each.source, 2: each.text, 4: ", ".join(each.flags), 5: place, 6: each.text}
        if each.is_approved:  # and ticked, so that this sheet keeps the last one's corrections
            texts |= {7: "x", 8: "approved"}
        elif near := each.near_match:
            texts |= {8: f"{int(100 * near.similarity)}%", 9: near.source, 10: near.text}
        for column, text in texts.items():
            set_text(cell := sheet.cell(row, column), without_marks(text))
            cell.alignment = wrapped
    sheet.auto_filter.ref = sheet.dimensions
    workbook.save(out)


def set_text(cell: Any, text: str) -> None:
    """Puts text in a spreadsheet so that it stays text, even if it begins with =."""
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", text)
    cell.data_type = "s"
    cell.quotePrefix = text.startswith(STARTS_A_FORMULA)  # so too after someone edits it
