"""One column of a CSV or TSV file. Only the cells that gain a translation are written."""

import re
from dataclasses import replace
from functools import partial

from teachback.corpus.language_id.names import means
from teachback.corpus.readers.delimited import find_delimiter, is_quoted_tsv, split_rows
from teachback.corpus.readers.tables import FIRST_ROWS
from teachback.errors import UserError
from teachback.formats.original import Original
from teachback.formats.pieces import STARTS_A_FORMULA, Contents, Passage, Piece, Splices
from teachback.formats.table import Rows, as_corpus, find_sides, requests, unclear_column


def read_delimited(original: Original) -> Contents:
    file = _File(original)
    rows = file.rows()
    if not (sides := find_sides(rows, original, is_delimited=True)):
        raise unclear_column(rows, original)
    if sides.is_new:
        for number in sides.body:  # so that all rows stay as long as each other
            file.put(number, sides.target, "")
        if sides.header:
            file.put(sides.header, sides.target, original.direction.target)
    pieces: list[Piece] = [
        Passage(rows[n][sides.source], sides.place(n), partial(file.put, n, sides.target))
        for n in sides.to_translate(rows)
    ]
    return Contents([*pieces, *sides.left(rows)], lambda: original.encoded(file.splices.applied()))


class _File:
    def __init__(self, original: Original) -> None:
        self._original, self.splices = original, Splices(text := original.text())
        newline = "\n" if "\n" in text else "\r"
        self._starts = [0, *(each.end() for each in re.finditer(newline, text))]
        self._lines = [line.removesuffix("\r") for line in text.split(newline)]
        self._delimiter = "\t"
        if original.path.suffix.lower() != ".tsv" or self._is_misnamed():
            # As for bitext: asked for one language, it would take a row for a single cell.
            bitext = next(requests(replace(original, column=None)))
            self._delimiter = find_delimiter(as_corpus(original), bitext)
        self._is_quoted = self._delimiter != "\t" or is_quoted_tsv(self._lines)
        quoted = r' *+"(?:[^"]|"")*+"|' if self._is_quoted else ""
        self._cell = re.compile(
            rf"{quoted}(?:(?!\r\n|\r\Z)[^{re.escape(self._delimiter)}{newline}])*+"
        )

    def _is_misnamed(self) -> bool:
        """Whether a file with no tab has a header with another delimiter."""
        rows = (re.split("[,;|]", line) for line in self._lines[:FIRST_ROWS])
        cells = (each.strip('"') for row in rows if len(row) > 1 for each in row)
        source = self._original.direction.source
        return "\t" not in self.splices.text and any(means(each, source) for each in cells)

    def rows(self) -> Rows:
        rows, document = {}, as_corpus(self._original)
        try:
            for number, cells in split_rows(
                self._lines, self._delimiter, self._is_quoted, document
            ):
                rows[number] = cells
        except UserError:
            row = max(rows, default=0)
            raise self._original.damaged(f"a quote after line {row} is not closed") from None
        return rows

    def put(self, row: int, column: int, text: str) -> None:
        # CSV has no types, and spreadsheets take a leading apostrophe to mean text.
        text = f"'{text}" if text.startswith(STARTS_A_FORMULA) else text
        if not self._is_quoted:
            text = text.replace("\t", " ")
        elif set(text) & {self._delimiter, '"', "\n", "\r"}:
            text = '"{}"'.format(text.replace('"', '""'))
        start, whole = self._starts[row - 1], self.splices.text
        for missing in range(column, -1, -1):
            end = found.end() if (found := self._cell.match(whole, start)) else start
            if not missing:
                self.splices.replace(start, end, text)
            elif not whole.startswith(self._delimiter, end):
                self.splices.replace(end, end, self._delimiter * missing + text)
                return
            start = end + 1
