"""Translates the passages of a document line by line, and accounts for every piece of its text."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from teachback.corpus.samples import batched
from teachback.events import Events
from teachback.formats.pieces import ALREADY_TRANSLATED, Contents, Left, Passage
from teachback.translation.text.flags import Flag
from teachback.translation.text.spans import MARK, MARKS
from teachback.translation.text.translator import Translation

Review = Callable[[Sequence[str]], list[Translation]]

BEYOND_THE_MODEL = "the model gave no usable translation"
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_LINES_AT_ONCE = 500


@dataclass(frozen=True)
class Tally:
    """Each piece of text is counted once."""

    translated: int
    already_translated: int
    left: list[Left]
    lines: list[tuple[str, Translation]]  # with their places


def translate_contents(contents: Contents, review: Review, events: Events) -> Tally:
    lines = lines_in(contents)
    found: list[Translation] = []
    with events.progress(len(lines), "lines") as advance:
        for batch in batched(lines, _LINES_AT_ONCE):
            found += review(batch)
            advance(len(batch))
    return put_back(contents, found)


def lines_in(contents: Contents) -> list[str]:
    """Line breaks and the spaces around them are layout, which no model is shown."""
    passages = (each for each in contents.pieces if isinstance(each, Passage))
    return [line for each in passages for line in _LINE.findall(each.text)]


def put_back(contents: Contents, translations: Iterable[Translation], rank: int = 0) -> Tally:
    """Takes one translation for each of `lines_in`. A line with none that fits stays as it was."""
    remaining, lines, left, translated = iter(translations), [], [], 0
    for piece in contents.pieces:
        if isinstance(piece, Left):
            left.append(piece)
            continue
        own = [next(remaining) for _ in _LINE.findall(piece.text)]
        texts = [usable(each, rank, piece.reserved) for each in own]
        piece.put(_with_lines(piece.text, texts))
        lines += [(piece.place, each) for each in own]
        if None in texts:
            left.append(Left(piece.text, piece.place, BEYOND_THE_MODEL))
        elif MARK.sub("", piece.text).strip():
            translated += 1
    to_do = [each for each in left if each.reason != ALREADY_TRANSLATED]
    return Tally(translated, len(left) - len(to_do), to_do, lines)


def usable(line: Translation, rank: int = 0, reserved: str = "") -> str | None:
    """None if the model could not read the line, or wrote nothing, or would break its structure."""

    def structure(text: str) -> Counter[str]:
        return Counter(each for each in text if each in MARKS or each in reserved)

    text = line.n_best[min(rank, len(line.n_best) - 1)].text
    is_unread = Flag.UNTRANSLATED in line.flags and text.split() == line.source.split()
    is_empty = MARK.sub("", line.source).strip() and not MARK.sub("", text).strip()
    return None if is_unread or is_empty or structure(text) != structure(line.source) else text


def _with_lines(passage: str, texts: Iterable[str | None]) -> str:
    remaining = iter(texts)
    return _LINE.sub(lambda line: next(remaining) or line[0], passage)
