"""One column of an Excel workbook or a CSV file. Its translation goes in a column of its own."""

import csv
import io
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import column_index_from_string, get_column_letter

from teachback.corpus.language_id.names import means
from teachback.errors import UserError
from teachback.serving.cells import as_csv_text, set_text
from teachback.serving.documents.document import Document, Passage

_Rows = Sequence[Sequence[str]]
_NOT_CARRIED_OVER = re.compile(r"xl/(drawings/drawing|slicers/|ctrlProps/|threadedComments/)")


def translate_xlsx(document: Document, out: Path) -> None:
    with document.open_zip() as archive:
        if any(map(_NOT_CARRIED_OVER.match, archive.namelist())):
            document.events.warn("its copy may lack pictures, charts, shapes and controls")
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and the like
            workbook = openpyxl.load_workbook(document.path, rich_text=True)
    except (KeyError, SyntaxError, ValueError, OSError) as error:
        raise document.damaged(error) from None
    sheet = _choose_sheet(workbook.worksheets, document)
    cells = list(sheet.iter_rows(min_row=1, min_col=1))
    rows = [["" if x.value is None else str(x.value) for x in row] for row in cells]
    not_text = {(x.row - 1, x.column - 1) for row in cells for x in row if x.data_type != "s"}
    for (row, column), text in _new_cells(rows, not_text, document).items():
        set_text(sheet.cell(row + 1, column + 1), text)
    workbook.save(out)


def translate_csv(document: Document, out: Path) -> None:
    text = document.read_text()
    first_line = re.sub(r'"[^"]*"', "", text).partition("\n")[0]
    style: dict[str, Any] = {"delimiter": max(",;\t", key=first_line.count), "strict": True}
    if document.path.suffix.lower() == ".tsv":
        style["delimiter"] = "\t"
        if re.search(r'(?m)(^|\t)("([^"]|"")*+"[^\t\r\n]|[^"\t\n][^\t\n]*")', text):
            style |= {"quoting": csv.QUOTE_NONE, "quotechar": None}  # its quotation marks are text
    try:
        rows = list(csv.reader(io.StringIO(text, newline=""), **style))
    except csv.Error as error:
        raise document.damaged(error) from None
    for (row, column), cell in _new_cells(rows, set(), document).items():
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = as_csv_text(cell)
    written, width = io.StringIO(), max(map(len, rows), default=0)
    writer = csv.writer(written, lineterminator="\r\n" if "\r\n" in text else "\n", **style)
    writer.writerows(row and row + [""] * (width - len(row)) for row in rows)
    document.write_text(written.getvalue(), out)


def _new_cells(
    rows: _Rows, not_text: set[tuple[int, int]], document: Document
) -> dict[tuple[int, int], str]:
    """A column that is headed by the target language has its empty cells filled."""
    if not (filled := [n for n, row in enumerate(rows) if any(map(str.strip, row))]):
        raise UserError(f"{document.path} is empty")
    first, target = rows[filled[0]], document.direction.target
    width = 1 + max(n for row in rows for n, cell in enumerate(row) if cell.strip())
    column, has_header = _choose_column(first, width, document)
    headed = (
        n for n, cell in enumerate(first) if has_header and n != column and means(cell, target)
    )
    into = next(headed, width)

    def text(row: int, column: int) -> str:
        return "".join(rows[row][column : column + 1])

    wanted = [
        row
        for row in (filled[1:] if has_header else filled)
        if text(row, column).strip()
        and (row, column) not in not_text
        and not text(row, into).strip()
    ]
    letter = get_column_letter(column + 1)
    passages = [Passage(text(row, column), f"cell {letter}{row + 1}") for row in wanted]
    cells = {(row, into): x for row, x in zip(wanted, document.translate(passages), strict=True)}
    return cells | ({(filled[0], into): target} if has_header and into == width else {})


def _choose_column(first: Sequence[str], width: int, document: Document) -> tuple[int, bool]:
    """And whether the first row is a header."""
    asked, source = (document.column or "").strip(), document.direction.source
    named = [n for n, cell in enumerate(first) if cell.strip() and means(cell, source)]
    if asked:
        if headed := [n for n, x in enumerate(first) if x.strip().casefold() == asked.casefold()]:
            return headed[0], True
        if re.fullmatch("[A-Za-z]{1,2}", asked) and (n := column_index_from_string(asked)) <= width:
            return n - 1, n - 1 in named
    elif len(named) == 1 or width == 1:
        return next(iter(named), 0), bool(named)
    headings = ", ".join(repr(cell[:30]) for cell in first[:12])
    raise UserError(
        f"{document.path}: give --column the heading or the letter of the column to translate; "
        f"its first row has {headings}"
    )


def _choose_sheet(sheets: list[Any], document: Document) -> Any:
    filled = [x for x in sheets if any(any(row) for row in x.iter_rows(values_only=True))] or sheets
    chosen = [x for x in sheets if x.title == document.sheet] if document.sheet else filled
    if len(chosen) != 1:
        titles = ", ".join(each.title for each in sheets)
        raise UserError(f"{document.path}: give --sheet one of {titles}")
    return chosen[0]
