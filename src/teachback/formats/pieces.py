"""What a format finds in a file. Each piece of its text is a passage, or is left with a reason."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from teachback.translation.text.spans import BREAK, MARK, unmask

ALREADY_TRANSLATED = "already translated"
STARTS_A_FORMULA = tuple("=+-@\t\r")  # in a spreadsheet's cell
LETTER = regex.compile(r"\p{L}")


class Passage(NamedTuple):
    """Marks in its text stand for the file's structure, and come back in the translation."""

    text: str
    place: str  # for the reviewer, such as "cue 12"
    put: Callable[[str], None]
    reserved: str = ""  # characters that would break the file if a model added or dropped one
    shown: str | None = None  # where its marks stand for something that a reader sees

    @property
    def as_shown(self) -> str:
        """What a reader sees, for a corpus. Its only marks are breaks."""
        text = self.text if self.shown is None else self.shown
        return str(MARK.sub(lambda mark: BREAK * (mark[0] == BREAK), text))


class Left(NamedTuple):
    text: str
    place: str
    reason: str


Piece = Passage | Left


class Contents(NamedTuple):
    pieces: Sequence[Piece]
    saved: Callable[[], bytes]  # the file, with what has been put into it


class Slot(NamedTuple):
    """A stretch of a passage's text between two inline elements."""

    mark: str  # for the element before it
    text: str
    put: Callable[[str], None]
    shown: str = ""  # what that element shows, such as a word of code


def passage_of(
    slots: Sequence[Slot],
    place: str,
    unspaced: Container[int] = (),
    reserved: str = "",
    shown_after: str = "",
) -> Piece:
    """The slots numbered in `unspaced` cannot begin with a space, so the one before takes it."""

    def put(translation: str) -> None:
        texts = MARK.split(translation)
        for n in range(len(texts) - 1, 0, -1):
            if n in unspaced and texts[n].startswith(" "):
                texts[n - 1 : n + 1] = texts[n - 1].rstrip(" ") + " ", texts[n].lstrip(" ")
        for slot, text in zip(slots, texts, strict=True):
            slot.put(text)

    text = slots[0].text + "".join(slot.mark + slot.text for slot in slots[1:])
    if any(MARK.search(slot.text) for slot in slots):
        return Left(text, place, "has Unicode noncharacters")
    shown = "".join(slot.mark + slot.shown + slot.text for slot in slots)
    return Passage(text, place, put, reserved, shown + shown_after)


def hiding(spans: Iterable[tuple[int, int, str]], passage: Passage) -> Passage:
    """Puts a mark for each span, which has its start, its end and that mark."""
    own = [(*mark.span(), mark[0]) for mark in MARK.finditer(passage.text)]
    masked, hidden, done = Splices(passage.text), [], 0
    for start, end, mark in sorted([*spans, *own]):
        if start >= done:
            masked.replace(start, done := end, mark)
            hidden.append(passage.text[start:end])

    def put(translation: str) -> None:
        passage.put(unmask(translation, iter(hidden)))

    return passage._replace(text=masked.applied(), put=put)


def left(text: str, place: str, reason: str) -> Iterator[Left]:
    """What has no letters needs no translation, so nobody has to hear of it."""
    if LETTER.search(text):
        yield Left(text, place, reason)


class Splices:
    """Changes to a text. Everything between them stays as it was, to the byte."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._changes: dict[tuple[int, int], str] = {}

    def replace(self, start: int, end: int, text: str) -> None:
        self._changes[start, end] = text

    def applied(self) -> str:
        parts, done = [], 0
        for (start, end), text in sorted(self._changes.items()):
            parts += [self.text[done:start], text]
            done = end
        return "".join(parts) + self.text[done:]
