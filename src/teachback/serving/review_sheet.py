"""The sheet that a reviewer corrects. Its headings make it a training source as it stands."""

from collections.abc import Iterable
from pathlib import Path

import openpyxl
from openpyxl.styles import Alignment, Font

from teachback.config.languages import Direction
from teachback.corpus.readers.review import DRAFT, TICK
from teachback.serving.cells import set_text
from teachback.translation.text.spans import BREAK, MARK
from teachback.translation.text.translator import Translation

_WIDTHS = {"A": 56, "B": 56, "C": 12, "D": 16, "E": 24, "F": 56, "G": 11}


def review_order(line: Translation) -> tuple[bool, float]:
    """Flagged lines come first, and then the least sure."""
    return not line.flags, line.confidence


def write_review_sheet(
    translated: Iterable[tuple[str, Translation]], direction: Direction, out: Path
) -> None:
    """A line that is repeated is listed at its first place."""
    first: dict[str, tuple[str, Translation]] = {}
    for place, each in translated:
        if each.flags or each.text != each.source or each.confidence < 1:  # so it had words
            first.setdefault(each.source, (place, each))
    sheet = (workbook := openpyxl.Workbook()).active
    sheet.title, sheet.freeze_panes = "review", "A2"
    sheet.append([*direction.languages, "confidence", "flags", "place", DRAFT, TICK])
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
        for column, text in texts.items():
            set_text(cell := sheet.cell(row, column), MARK.sub("", text.replace(BREAK, " ")))
            cell.alignment = wrapped
    sheet.auto_filter.ref = sheet.dimensions
    workbook.save(out)
