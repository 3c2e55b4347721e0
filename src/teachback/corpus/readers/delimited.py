"""TSV and CSV."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from teachback.corpus.readers.columns import TableHead, UnclearColumnsError, usual_width
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.segments import Request, Segments
from teachback.corpus.readers.tables import FIRST_ROWS, Rows, filled_rows, read_table
from teachback.errors import UserError

_DELIMITERS = ",;\t|"
_EXCELS_HINT = re.compile(r"sep=(.)\s*")

_LINES_EXAMINED = 100_000
_MOST_LINES_IN_A_ROW = 100
_QUOTED_CELL = r'"(?:[^"]|"")*+"'
_CELL = rf'(?:{_QUOTED_CELL}|[^"\t\n]*)'
_ROW = re.compile(rf"{_CELL}(?:\t{_CELL})*")
_FILLED_CELL = re.compile(rf'{_QUOTED_CELL}|[^"\t\n]+')
_NEEDS_QUOTES = re.compile('["\t\n\r]')


def read_tsv(document: Document, request: Request) -> Segments:
    return _read(document, request, "\t")


def read_csv(document: Document, request: Request) -> Segments:
    return _read(document, request, find_delimiter(document, request))


def _read(document: Document, request: Request, delimiter: str) -> Segments:
    is_quoted, encoding = request.settings.quoting, request.settings.encoding
    if is_quoted is None:
        is_quoted = delimiter != "\t" or is_quoted_tsv(document.lines(encoding))
    rows = split_rows(document.lines(encoding), delimiter, is_quoted, document)
    return read_table(rows, f"{document.name}, line", document, request, is_delimited=True)


def split_rows(lines: Iterable[str], delimiter: str, is_quoted: bool, document: Document) -> Rows:
    if not is_quoted:
        yield from enumerate((line.split(delimiter) for line in lines), 1)
        return
    csv.field_size_limit(document.limits.line_characters)
    reader = csv.reader(
        (line.replace("\r", " ") + "\n" for line in lines),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
    )
    number = 1
    try:
        for cells in reader:
            if number > 1 or not _EXCELS_HINT.fullmatch(delimiter.join(cells)):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{document.name}, line {number}: a quote is not closed properly ({error}); "
            "mend it, or set `quoting` to false if quotes in this file are just text"
        ) from None


def find_delimiter(document: Document, request: Request) -> str:
    """The one that gives a header, or else the most rows of one width."""
    lines = list(islice(document.lines(request.settings.encoding), FIRST_ROWS))
    if lines and (hint := _EXCELS_HINT.fullmatch(lines[0])):
        return hint[1]
    is_quoted = request.settings.quoting is not False

    def fit(delimiter: str) -> tuple[bool, int, bool]:
        rows, has_header = [], False
        with suppress(UserError):  # the wrong delimiter, or these lines end inside a quote
            for row in filled_rows(split_rows(lines, delimiter, is_quoted, document)):
                rows.append(row.cells)
        width = usual_width(rows)
        with suppress(UnclearColumnsError):
            has_header = (
                bool(rows) and TableHead(rows, document, request).columns().header is not None
            )
        can_hold_them = width >= len(request.languages)
        return has_header, can_hold_them * sum(len(row) == width for row in rows), width > 1

    return max(_DELIMITERS, key=fit)


# Whether the quotes in a TSV file enclose cells, or are text.
# Crawls never quote, and spreadsheets do. Only a file that a spreadsheet could have written is
# unquoted, so a quotation that opens in one row and closes in another merges nothing.
def is_quoted_tsv(every_line: Iterable[str]) -> bool:
    lines = list(islice(every_line, _LINES_EXAMINED))
    if not any('"' in line for line in lines):
        return False
    plain = [line for line in lines if "\t" in line and '"' not in line]
    tabs = usual_width(line.split("\t") for line in plain or lines if line) - 1

    # A spreadsheet quotes all text or none, and likewise all text with commas or none.
    quoted, bare = set[str](), set[str]()
    for position, row in enumerate(_joined_at_quotes(lines)):
        if not _ROW.fullmatch(text := "\n".join(row)):
            return False
        is_whole_unquoted = all(line.count("\t") == tabs for line in row if line)
        for cell in _FILLED_CELL.findall(text):
            if "\t" in cell and is_whole_unquoted:
                return False
            if cell.startswith('"'):
                if not _NEEDS_QUOTES.search(cell[1:-1]):
                    quoted.add(_kind(cell))
            elif position and any(map(str.isalpha, cell)):  # headers and numbers may be bare
                bare.add(_kind(cell))
    return quoted.isdisjoint(bare)


def _kind(cell: str) -> str:
    return "," if "," in cell else ";" if ";" in cell else "plain"


def _joined_at_quotes(lines: list[str]) -> Iterator[list[str]]:
    row, quotes = [], 0
    for line in lines:
        row.append(line)
        quotes += line.count('"')
        if quotes % 2 == 0 or len(row) == _MOST_LINES_IN_A_ROW:
            yield row
            row, quotes = [], 0
    if row and len(lines) < _LINES_EXAMINED:  # else the rest of it was not read
        yield row
