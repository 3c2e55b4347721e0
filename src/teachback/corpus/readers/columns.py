"""Finds a table's header, and the column of each language. Where it would be a guess, it asks."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations

from teachback.corpus.folder import Row
from teachback.corpus.language_id.names import is_language, means
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.segments import Request
from teachback.errors import UserError

Cells = Sequence[str]

_ROWS_THAT_MAY_BE_THE_HEADER = 20
_LONGEST_HEADING = 60
_WORD = re.compile(r"[^\W_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ROLES = ({"source", "src", "original"}, {"target", "tgt", "trg", "translation"})
_TEXT = {"text", "texts", "sentence", "sentences", "string", "segment", "line"}
_LANGUAGE = {"lang", "language", "locale"}
_DECORATION = _TEXT.union(*_ROLES)


class UnclearColumnsError(UserError):
    pass


@dataclass(frozen=True)
class Columns:
    languages: tuple[str, ...]
    text: Sequence[int]
    header: int | None = None  # its position among the first rows
    # Where each row says what language each of `text` is in.
    labels: Sequence[int] = ()

    def pick(self, cells: Cells) -> Row:
        if len(cells) <= (last := max([*self.text, *self.labels])):
            cells = [*cells, *[""] * (last + 1 - len(cells))]
        if not self.labels:
            return tuple([cells[column] for column in self.text])
        labelled = [(cells[a], cells[b]) for a, b in zip(self.labels, self.text, strict=True)]
        return tuple(
            next((text for label, text in labelled if means(label, language)), "")
            for language in self.languages
        )


def find_columns(rows: Sequence[Cells], document: Document, request: Request) -> Columns:
    """`rows` are the table's first that are not empty."""
    if request.settings.columns:
        return _as_given(rows, document, request)
    usual = usual_width([cell for cell in row if cell.strip()] for row in rows)
    for position, row in enumerate(rows[:_ROWS_THAT_MAY_BE_THE_HEADER]):
        columns = _from_header(row, position, document, request)
        if columns and _may_follow(columns, rows[:position], usual):
            return columns
    return _by_position(rows, document, request)


def columns_of_keys(keys: Cells, document: Document, request: Request) -> Columns:
    """Keys have no order to fall back on."""
    if request.settings.columns:
        return _as_given([keys], document, request)
    if len(keys) == len(request.languages) == 1 and not is_language(keys[0]):
        return Columns(request.languages, [0])
    if columns := _from_header(keys, 0, document, request):
        return columns
    raise _unclear("its keys do not name the languages", keys, document, request)


def usual_width(rows: Iterable[Cells]) -> int:
    """Of two that are as common, the smaller: a stray separator only ever adds."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width > 1, -width), default=0)


def _may_follow(columns: Columns, above: Sequence[Cells], usual: int) -> bool:
    """One word, such as English, may be text. Two languages' names side by side are not."""
    is_title = (sum(1 for cell in row if cell.strip()) < usual for row in above)
    return len(columns.text) > 1 or all(is_title)


def _from_header(row: Cells, position: int, document: Document, request: Request) -> Columns | None:
    languages = request.languages
    headings = [cell if len(cell) <= _LONGEST_HEADING else "" for cell in row]

    def matching(*allowed: set[str]) -> list[int]:
        """Headings with a word from each set, and otherwise only words for text."""
        return [
            column
            for column, words in enumerate(map(_words, headings))
            if all(words & each for each in allowed) and words <= _TEXT.union(*allowed)
        ]

    named = [[n for n, cell in enumerate(headings) if _names(cell, each)] for each in languages]
    if all(named):
        if len(set(text := [n for found in named for n in found])) != len(languages):
            raise _unclear("more than one column fits a language", row, document, request)
        return Columns(languages, text, position)

    sides = [matching(role) for role in _ROLES]
    if all(len(found) == 1 for found in sides):
        text = [found[0] for found in sides]
        labels = [column for role in _ROLES for column in matching(role, _LANGUAGE)]
        if len(labels) == len(text):
            return Columns(languages, text, position, labels)
        if order := _order(2, document, request):
            return Columns(languages, [text[side] for side in order], position)
        raise _unclear("either side could be the one", row, document, request)
    if len(languages) == 1 and len(text := matching(_TEXT)) == 1:
        return Columns(languages, text, position)
    return None


def _words(heading: str) -> set[str]:
    return {word.casefold() for word in _WORD.findall(_CAMEL_HUMP.sub(" ", heading))}


def _names(heading: str, language: str) -> bool:
    """Also `text_en`, `Source (English)` and `translation.eng_Latn`."""
    words = _WORD.findall(_CAMEL_HUMP.sub(" ", heading))
    rest = [word for word in words if word.casefold() not in _DECORATION]
    if len(rest) in (0, len(words)):
        return means(heading, language)
    return means("_".join(rest), language) or means(" ".join(rest), language)


def _by_position(rows: Sequence[Cells], document: Document, request: Request) -> Columns:
    filled = [cell for cell in rows[0] if cell.strip()]
    is_ours = any(_names(cell, language) for cell in filled for language in request.languages)
    if is_ours and all(map(is_language, filled)):
        raise _unclear("its header lacks a language", rows[0], document, request)
    width = usual_width(rows)
    whole = [row for row in rows if len(row) == width]
    used = [column for column in range(width) if any(row[column].strip() for row in whole)]
    if order := _order(len(used), document, request):
        return Columns(request.languages, [used[side] for side in order])
    raise _unclear("no header names the languages", whole[0], document, request)


def _order(sides: int, document: Document, request: Request) -> list[int] | None:
    """Which side is each language: as in a name like news.de-en.tsv, or else as asked for."""
    languages = request.languages
    if sides == 2:
        for pair in re.findall(r"(?<![a-z])(?=([a-z]{2,3})[-_]([a-z]{2,3})\b)", _name(document)):
            for order in permutations(range(2), len(languages)):
                fits = all(map(means, [pair[side] for side in order], languages))
                if fits and all(map(is_language, pair)):
                    return list(order)
    return list(range(sides)) if sides == len(languages) else None


def _name(document: Document) -> str:
    return str(document.bare_name).lower()


def _as_given(rows: Sequence[Cells], document: Document, request: Request) -> Columns:
    assert request.settings.columns
    languages = request.languages
    wanted = [request.settings.columns[language] for language in languages]
    candidates = rows[:_ROWS_THAT_MAY_BE_THE_HEADER]
    if numbers := [each for each in wanted if isinstance(each, int)]:
        if max(numbers) > max(map(len, rows)):
            raise _unclear(f"there is no column {max(numbers)}", rows[0], document, request)
        if len(numbers) == len(wanted):
            columns = Columns(languages, [number - 1 for number in numbers])
            is_header = all(map(_heads, columns.pick(rows[0]), languages))
            return Columns(languages, columns.text, 0 if is_header else None)
    for position, row in enumerate(candidates):
        headings = [cell.strip().casefold() for cell in row]
        names = [each.casefold() for each in wanted if isinstance(each, str)]
        if all(headings.count(name) == 1 for name in names):
            text = [
                each - 1 if isinstance(each, int) else headings.index(each.casefold())
                for each in wanted
            ]
            return Columns(languages, text, position)
    problem = f"no header has exactly one each of {', '.join(map(str, wanted))}"
    raise _unclear(problem, max(candidates, key=len), document, request)


def _heads(cell: str, language: str) -> bool:
    return _names(cell, language) or set() < _words(cell) <= _DECORATION


def _unclear(problem: str, row: Cells, document: Document, request: Request) -> UserError:
    shown = "; ".join(f"{number}: {cell.strip()[:30]!r}" for number, cell in enumerate(row[:30], 1))
    example = ", ".join(f"{each}: {number}" for number, each in enumerate(request.languages, 1))
    return UnclearColumnsError(
        f"{document.name}: {problem}. Its columns are {shown}. "
        f"Pick them with `columns`, by name or by number, as in columns: {{{example}}}"
    )
