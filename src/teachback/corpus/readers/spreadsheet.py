"""Excel workbooks."""

import datetime
import os
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from teachback.corpus.readers.archives import ZIP_DAMAGE
from teachback.corpus.readers.columns import TableHead, UnclearColumnsError
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.segments import Request, Segments
from teachback.corpus.readers.tables import FIRST_ROWS, filled_rows, read_table
from teachback.errors import UserError

# openpyxl has no error of its own for a part that it does not understand.
_OPENPYXL_DAMAGE = (LookupError, TypeError, OverflowError, SyntaxError, RuntimeError)


def read_xlsx(document: Document, request: Request) -> Segments:
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and the like
    try:
        with document.seekable(request.scratch).open("rb") as file:
            parts, size = zipfile.ZipFile(file).infolist(), os.fstat(file.fileno()).st_size
            if any(part.compress_size > size for part in parts):  # zipfile would allocate as much
                raise document.damaged("a part is larger than the file")
            unpacked = sum(part.file_size for part in parts)
            document.require_modest(document.path.stat().st_size, unpacked)
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
            for sheet in _chosen_sheets(workbook.worksheets, document, request):
                where = f"{document.name}, sheet {sheet.title}, row"
                yield from read_table(_rows(sheet), where, document, request, is_delimited=False)
    except (*_OPENPYXL_DAMAGE, *ZIP_DAMAGE) as error:
        raise document.damaged(str(error.__cause__ or error)) from None


def _chosen_sheets(sheets: list[Any], document: Document, request: Request) -> list[Any]:
    """The one named, or the only one, or all whose headers name the languages."""
    titles = ", ".join(sheet.title for sheet in sheets)
    if name := request.settings.sheet:
        if not (chosen := [sheet for sheet in sheets if sheet.title == name]):
            raise UserError(f"{document.name} has no sheet {name}; it has {titles}")
        return chosen
    filled = [sheet for sheet in sheets if next(filled_rows(_rows(sheet)), None)]
    if len(filled) < 2:
        return filled
    if not (chosen := [sheet for sheet in filled if _has_header(sheet, document, request)]):
        raise UserError(
            f"{document.name}: no sheet's header names the languages; "
            f"set `sheet` to one of {titles}"
        )
    for sheet in filled:
        if sheet not in chosen:
            request.note(f"{document.name}: sheet {sheet.title} has no such header, and is skipped")
    return chosen


def _has_header(sheet: Any, document: Document, request: Request) -> bool:
    rows = [row.cells for row in islice(filled_rows(_rows(sheet)), FIRST_ROWS)]
    try:
        return TableHead(rows, document, request).columns().header is not None
    except UnclearColumnsError:
        return False


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs write the wrong ones, which would hide rows
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = list(map(_text, row))
        while cells and not cells[-1].strip():
            cells.pop()
        yield number, cells


def _text(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if value is None or cell.data_type == "e":  # such as #N/A
        return ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value).upper() if isinstance(value, bool) else unescape(str(value))
