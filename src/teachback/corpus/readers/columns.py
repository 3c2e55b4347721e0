"""Finds the column of each language in a table, and any column of scores.

There is one rule. A heading proposes a column, the column's content must agree, and anything less
clear is refused with the list of columns.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from statistics import fmean

from teachback.config.sources import ScoreColumn
from teachback.corpus.folder import Row
from teachback.corpus.language_id.names import is_common_code, is_language, means, meant_by
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.headings import Cells, is_heading, proposals
from teachback.corpus.readers.segments import LOW_SCORE, NO_SCORE, Request, is_marker
from teachback.corpus.scripts import length_in_letters
from teachback.errors import FileError, UserError

_LETTER = re.compile(r"[^\W\d_]")
_ID_OR_ADDRESS = re.compile(r"(?=.*(?:\d|://))[!-~]+")
_LONGEST_LABEL = 30


class UnclearColumnsError(FileError):
    pass


@dataclass(frozen=True)
class Columns:
    languages: tuple[str, ...]
    text: Sequence[int]
    header: int | None = None  # its position among the first rows
    labels: Sequence[int] = ()  # where each row says what language each of `text` is in

    def pick(self, cells: Cells) -> Row:
        if len(cells) <= (last := max([*self.text, *self.labels])):
            cells = [*cells, *[""] * (last + 1 - len(cells))]
        if not self.labels:
            return tuple([cells[column] for column in self.text])
        sides = zip(self.labels, self.text, strict=True)
        texts = {meant_by(cells[label], self.languages): cells[text] for label, text in sides}
        return tuple(texts.get(language, "") for language in self.languages)


@dataclass(frozen=True)
class TableHead:
    rows: Sequence[Cells]  # the first that are not empty
    document: Document
    request: Request
    has_keys: bool = False  # whether the first row is known to be the header

    def columns(self) -> Columns:
        find = self._given if self.request.columns else self._proposed
        for position in range(1 if self.has_keys else max(1, len(self.rows) - 1)):
            if columns := find(position):
                # One word, such as English, may be text. Two languages' names side by side are not.
                titles = (self.is_title(row, columns) for row in self.rows[:position])
                if len(columns.text) > 1 or all(titles):
                    return columns
        return self._without_header()

    def is_title(self, row: Cells, columns: Columns) -> bool:
        """As against a row of data."""
        is_narrow = _filled(row) < usual_width([x for x in r if x.strip()] for r in self.rows)
        is_data = all(map(_LETTER.search, replace(columns, labels=()).pick(row)))
        return not is_data or (is_narrow and len(columns.text) == 1)

    def _proposed(self, position: int) -> Columns | None:
        languages, row = self.request.languages, self.rows[position]
        for proposal in proposals(row, languages):
            if not all(proposal.sides):
                continue
            text = _text_columns(self.rows[position + 1 :], len(row))
            if not all(sides := [[n for n in side if n in text] for side in proposal.sides]):
                continue
            if max(map(len, sides)) > 1:
                if position and len(sides) == 1:
                    continue
                raise self.unclear("more than one column fits a language", row)
            columns = Columns(languages, [side[0] for side in sides], position, proposal.labels)
            if proposal.labels or not proposal.is_by_role:
                return columns
            if order := self._order(2):
                return replace(columns, text=[columns.text[side] for side in order])
            raise self.unclear("either side could be the one", row)
        return None

    def _given(self, position: int) -> Columns | None:
        languages, row, wanted = self.request.languages, self.rows[position], self.request.columns
        headings = [cell.strip().casefold() for cell in row]
        names = [each.casefold() for each in wanted if isinstance(each, str)]
        if any(headings.count(name) != 1 for name in names):
            return None
        text = [x - 1 if isinstance(x, int) else headings.index(x.casefold()) for x in wanted]
        if max(text) >= len(row):
            return None
        found = [is_heading(row[column], languages) for column in text]
        is_header = names or self.has_keys or all(found) or (any(found) and not position)
        return Columns(languages, text, position) if is_header else None

    def _without_header(self) -> Columns:
        languages, width = self.request.languages, usual_width(self.rows)
        whole = self.rows if self.has_keys else [row for row in self.rows if len(row) == width]
        if wanted := self.request.columns:
            numbers = [each - 1 for each in wanted if isinstance(each, int)]
            if len(numbers) < len(wanted) or max(numbers) >= max(map(len, self.rows)):
                raise self.unclear(f"it has no columns {', '.join(map(str, wanted))}", whole[0])
            return Columns(languages, numbers)
        used = [column for column in range(width) if any(row[column].strip() for row in whole)]
        if self.has_keys and len(used) == len(languages) == 1 and not is_language(whole[0][0]):
            return Columns(languages, used, 0)
        # Below any title.
        worded = (row for row in whole if sum(map(bool, map(_LETTER.search, row))) > 1)
        first = whole[0] if self.has_keys else next(worded, whole[0])
        if self.has_keys or any(is_heading(cell, languages) for cell in [*whole[0], *first]):
            wanted_text = " and ".join(languages)
            raise self.unclear(f"no heading with text under it names {wanted_text}", first)
        if not (order := self._order(len(used))) or set(used) - _text_columns(whole, width):
            raise self.unclear("no header names the languages", first)
        return Columns(languages, [used[side] for side in order])

    def _order(self, sides: int) -> list[int] | None:
        """Which side is each language: as in a name like news.de-en.tsv, or else as asked for."""
        languages, name = self.request.languages, str(self.document.bare_name).lower()
        pairs = re.findall(r"(?<![a-z])(?=([a-z]{2,3})[-_]([a-z]{2,3})\b)", name)
        for pair in pairs if sides == 2 else ():
            for order in permutations(range(2), len(languages)):
                fits = all(map(means, [pair[side] for side in order], languages))
                if fits and all(map(is_language, pair)):
                    return list(order)
        return list(range(sides)) if sides == len(languages) else None

    def unclear(self, problem: str, row: Cells) -> UserError:
        shown = "; ".join(f"{n}: {cell.strip()[:30]!r}" for n, cell in enumerate(row[:30], 1))
        example = ", ".join(f"{each}: COLUMN" for each in self.request.languages)
        return UnclearColumnsError(
            f"{self.document.name}: {problem}. Its columns are {shown}.",
            f" Pick them with `columns`, by name or by number: {{{example}}}",
        )


def usual_width(rows: Iterable[Cells]) -> int:
    """Of two that are as common, the smaller: a stray separator only ever adds."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width > 1, -width), default=0)


# Judges a table's rows by the source's own column of scores.
def score_filter(
    wanted: ScoreColumn | None, header: Cells, width: int, file: str
) -> Callable[[Cells], str | None]:
    """It gives the reason to drop a row, or None to keep it."""
    if not wanted:
        return lambda _: None
    column, least = _position(wanted.column, header, width, file), wanted.min

    def find_fault(cells: Cells) -> str | None:
        try:
            score = float(cells[column].replace(",", "."))  # as much of the world writes decimals
        except (IndexError, ValueError):
            return NO_SCORE
        return NO_SCORE if math.isnan(score) else LOW_SCORE if score < least else None

    return find_fault


def _position(column: str | int, header: Cells, width: int, file: str) -> int:
    headings = [cell.strip().casefold() for cell in header]
    if isinstance(column, int) and column <= width:
        return column - 1
    if isinstance(column, str) and headings.count(column.casefold()) == 1:
        return headings.index(column.casefold())
    has = f"its headings are {', '.join(header[:30])}" if header else f"it has {width} columns"
    raise UserError(f"{file}: `score` needs one column {column}, but {has}")


def _text_columns(rows: Sequence[Cells], width: int) -> set[int]:
    """Not those of numbers, nor those of ids or of a few short labels beside real text."""
    columns = [[row[n].strip() for row in rows if n < len(row)] for n in range(width)]
    columns = [[cell for cell in cells if cell and not is_marker(cell)] for cells in columns]
    lengths = [fmean(map(length_in_letters, cells or [""])) for cells in columns]
    longest_label = min(_LONGEST_LABEL, max(lengths) / 3)

    def mostly(is_so: Callable[[str], object]) -> set[int]:
        return {n for n, x in enumerate(columns) if 2 * len(list(filter(is_so, x))) > len(x)}

    numbers, ids = mostly(lambda cell: not _LETTER.search(cell)), mostly(_ID_OR_ADDRESS.fullmatch)
    labels = {
        column
        for column, cells in enumerate(columns)
        if 0 < lengths[column] < longest_label
        and (2 * len(set(cells)) <= len(cells) or all(map(is_common_code, cells)))
    }
    candidates = set(range(width)) - numbers - labels
    return candidates - ids or candidates


def _filled(row: Cells) -> int:
    return sum(1 for cell in row if cell.strip())
