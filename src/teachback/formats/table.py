"""What workbooks and CSV share: which cells to translate, and where their translations go.

The header, the titles and the broken rows are found by the code that reads a corpus.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from openpyxl.utils import column_index_from_string, get_column_letter

from teachback.config.sources import Limits, Reading
from teachback.corpus.language_id.names import means
from teachback.corpus.readers.columns import Columns, TableHead, UnclearColumnsError
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.segments import BLANK, HEADING, MALFORMED, Request
from teachback.corpus.readers.tables import FIRST_ROWS, filled_rows, read_table
from teachback.errors import UserError
from teachback.formats.original import Original
from teachback.formats.pieces import ALREADY_TRANSLATED, Left, left

Rows = Mapping[int, Sequence[str]]  # by their numbers; empty ones may be absent

_REASONS = {HEADING: HEADING, MALFORMED: "its cells do not match the columns"}


class Sides(NamedTuple):
    source: int  # columns count from 0
    target: int
    header: int | None
    is_new: bool  # whether the target's column is added
    body: list[int]
    faults: dict[int, str]  # why each other row is not in it

    def to_translate(self, rows: Rows) -> list[int]:
        texts = ((n, cell(rows[n], self.source), cell(rows[n], self.target)) for n in self.body)
        return [number for number, source, target in texts if source.strip() and not target.strip()]

    def left(self, rows: Rows, prefix: str = "") -> Iterator[Left]:
        for number, fault in self.faults.items():
            yield from left(" ".join(rows[number]), f"{prefix}row {number}", fault)
        for number in self.body:
            source, target = cell(rows[number], self.source), cell(rows[number], self.target)
            if source.strip() and target.strip():
                yield Left(source, prefix + self.place(number), ALREADY_TRANSLATED)

    def place(self, row: int) -> str:
        return f"cell {letters(self.source)}{row}"


def find_sides(rows: Rows, original: Original, is_delimited: bool) -> Sides | None:
    """None if the column to translate is not clear."""
    first = list(islice(filled_rows(rows.items()), FIRST_ROWS))
    if not (found := first and _columns([row.cells for row in first], original)):
        return None
    request, columns = found
    body, faults = [], {}
    where = f"{original.path}, row"
    for segment in read_table(rows.items(), where, as_corpus(original), request, is_delimited):
        number = int(segment.number)
        if segment.fault == BLANK:
            continue
        if segment.fault in _REASONS:
            faults[number] = _REASONS[segment.fault]
        elif segment.texts[0] != cell(rows[number], columns.text[0]):
            faults[number] = "labelled as another language"
        else:
            body.append(number)
    header = None if columns.header is None else first[columns.header].number
    source, *named = columns.text
    for column, heading in enumerate(rows[header] if header else []):
        if column != source and means(heading, original.direction.target):
            named.append(column)
    used = (n for row in [header, *body] if row for n, x in enumerate(rows[row]) if x.strip())
    target = named[0] if named else 1 + max(source, max(used, default=0))
    return Sides(source, target, header, not named, body, faults)


def unclear_column(rows: Rows, original: Original) -> UserError:
    if not (first := [row.cells for row in islice(filled_rows(rows.items()), FIRST_ROWS)]):
        return UserError(f"{original.path} is empty")
    headings = ", ".join(repr(each[:30]) for each in max(first[:5], key=len)[:12])
    return UserError(
        f"{original.path}: give --column the heading or the letter of the column to translate; "
        f"its columns begin {headings}"
    )


def as_corpus(original: Original) -> Document:
    return Document(original.path, str(original.path), Limits())


def requests(original: Original) -> Iterator[Request]:
    """The ways to ask for its columns, best first."""
    source, asked = original.direction.source, (original.column or "").strip()
    ways: list[tuple[tuple[str, ...], dict[str, str | int] | None]]
    ways = [(original.direction.languages, None), ((source,), None)]
    if asked:
        ways = [((source,), {source: asked})]
    if re.fullmatch("[A-Za-z]{1,3}", asked):
        ways.append(((source,), {source: column_index_from_string(asked)}))
    for languages, columns in ways:
        reading = Reading(encoding=original.encoding or None, columns=columns)
        yield Request(languages, reading, original.path.parent, note=lambda _: None)


def cell(row: Sequence[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def letters(column: int) -> str:
    return str(get_column_letter(column + 1)) if column < 26**3 else f"{column + 1}:"


def _columns(first: list[Sequence[str]], original: Original) -> tuple[Request, Columns] | None:
    for request in requests(original):
        with suppress(UnclearColumnsError):
            columns = TableHead(first, as_corpus(original), request).columns()
            # With no header, a second column may hold anything.
            if columns.header is not None or len(columns.text) == 1:
                return request, columns
    return None
