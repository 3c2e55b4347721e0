"""Whether the quotes in a TSV file enclose cells, or are text.

Crawls never quote, and spreadsheets do. Only a file that a spreadsheet could have written is
unquoted, so a quotation that opens in one row and closes in another merges nothing.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from teachback.corpus.readers.columns import usual_width

_LINES_EXAMINED = 100_000
_MOST_LINES_IN_A_ROW = 100
_QUOTED_CELL = r'"(?:[^"]|"")*+"'
_CELL = rf'(?:{_QUOTED_CELL}|[^"\t\n]*)'
_ROW = re.compile(rf"{_CELL}(?:\t{_CELL})*")
_FILLED_CELL = re.compile(rf'{_QUOTED_CELL}|[^"\t\n]+')
_NEEDS_QUOTES = re.compile('["\t\n\r]')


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
