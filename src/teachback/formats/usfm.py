"""USFM, the markup of Bible translations. Every marker, number and reference stays as it was.

Libraries for USFM write a book anew, with their own line breaks and closing markers.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from teachback.formats.original import Original
from teachback.formats.pieces import (
    LETTER,
    Contents,
    Passage,
    Piece,
    Slot,
    Splices,
    left,
    passage_of,
)
from teachback.translation.text.spans import TAG

# A marker takes the space after it, unless it closes something.
_MARKER = re.compile(
    r"\\(?P<numbered>[cv])\s++(?P<number>\d[^\s\\]*+)\s*+"
    r"|\\(?P<milestone>[a-z][\w-]*+)\s*+(?:\|[^\\]*+)?\\\*"
    r"|\\\+?(?P<closes>[a-z]\w*+|)\*"
    r"|\\\+?(?P<opens>[a-z][a-z\d_-]*+)\s*+"
    r"|\Z"
)


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Markers are listed without their levels: q stands for \q1 and \q2.
_NOTES = _names("f fe ef x ex fig")
_OF_POETRY = _names("b q qc qm qr")  # a verse's sentence runs on through these
_OF_SCRIPTURE = _OF_POETRY | _names(
    "cls lf lh li lim m mi nb p pb pc ph pi pm pmc pmo pmr po pr tc tcc tcr th thc thr tr"
)
_BESIDE_SCRIPTURE = _names(
    "cd cl d esb esbe h ib ie iex ili im imi imq imt imte io iot ip ipc ipi ipq ipr iq is lit "
    "ms mt mte periph qa qd s sd sp toc toca"
)
_REFERENCE, _REMARK = "a reference", "a code or a remark"
_PARAGRAPHS_LEFT = {
    **dict.fromkeys(_names("mr r sr"), _REFERENCE),
    **dict.fromkeys(_names("cp id ide rem restore sts usfm"), _REMARK),
}
_CHARACTERS_LEFT = {
    **dict.fromkeys(_names("ca fm fr fv ior ref rq va vp xo xop xt"), _REFERENCE),
    "cat": _REMARK,
}
_PARAGRAPHS = _OF_SCRIPTURE | _BESIDE_SCRIPTURE | set(_PARAGRAPHS_LEFT)
_PARTS_OF_A_NOTE = _names("fdc fk fl fp fq fqa fr ft fw xdc xk xnt xo xot xq xt xta")
_CALLER = re.compile(r"[^\s\\]++\s*+")
_BEFORE_AN_OLD_CAPTION = re.compile(r"(?:[^|]*+\|){5}(?=[^|]*+\|)")  # USFM 2 has seven fields
_SPACES = re.compile(r"[ \t\r\n~]+")
_OPTIONAL_BREAK = re.compile("(?<!:)//")


class Reference(NamedTuple):
    """Verses that were translated as one are a range. Verse 0 is what comes before the first."""

    book: str = ""
    chapter: int = 0
    first: int = 0
    last: int = 0

    def __str__(self) -> str:
        verses = f":{self.first}" + f"-{self.last}" * (self.last > self.first)
        within = f"{self.chapter}{verses}" if self.first else self.chapter or ""
        return f"{self.book} {within}".strip() or "the start"


@dataclass
class _Block:
    """Text that is translated together: a heading, a note, or a verse's share of a paragraph."""

    reference: Reference
    kind: str  # for its place; a verse has none
    is_left_as: str | None = None
    spans: list[tuple[int, int, bool]] = field(default_factory=list)  # and if a marker opens it
    open_markers: list[str] = field(default_factory=list)

    @property
    def place(self) -> str:
        return f"{self.reference}, {self.kind}" if self.kind else str(self.reference)


def read_usfm(original: Original) -> Contents:
    book = _Book(original)
    pieces = [piece for block in book.blocks for piece in book.pieces(block)]
    return Contents(pieces, lambda: original.encoded(book.splices.applied()))


def verse_texts(original: Original) -> dict[Reference, str]:
    """In the book's order, without headings, notes or markers."""
    book, parts = _Book(original), dict[Reference, list[str]]()
    for block in book.blocks:
        if not block.kind and block.reference.first:
            own = parts.setdefault(block.reference, [])
            own += (each.as_shown for each in book.pieces(block) if isinstance(each, Passage))
    return {reference: " ".join(" ".join(own).split()) for reference, own in parts.items()}


class _Book:
    def __init__(self, original: Original) -> None:
        self.splices = Splices(text := original.text())
        markers = list(_MARKER.finditer(text))
        if text.strip() and not any(x["numbered"] or _name(x) in _PARAGRAPHS for x in markers):
            raise original.damaged("it has no USFM marker")
        self.blocks: list[_Block] = []
        self._reference, self._in_sidebar = Reference(), False
        self._paragraph = self._current = self._add("before the first marker", _REMARK)
        self._current.spans.append((0, markers[0].start(), False))
        for marker, following in pairwise(markers):
            self._take(marker, following.start())

    def _add(self, kind: str, is_left_as: str | None = None) -> _Block:
        self.blocks.append(_Block(self._reference, kind, is_left_as))
        return self.blocks[-1]

    def _start_paragraph(self, kind: str, is_left_as: str | None = None) -> None:
        kind = kind or "sidebar" * self._in_sidebar
        self._paragraph = self._current = self._add(kind, is_left_as)

    def _take(self, marker: re.Match[str], end: int) -> None:
        """With the text after it, up to `end`."""
        name, text, start = _name(marker), self.splices.text, marker.end()
        if marker["numbered"]:
            numbers = [int(x) for x in re.findall(r"\d{1,9}", marker["number"])]
            book, chapter, *_ = self._reference
            self._reference = (
                Reference(book, numbers[0])
                if marker["numbered"] == "c"
                else Reference(book, chapter, min(numbers), max(numbers))
            )
            self._in_sidebar = False
            self._start_paragraph("")
        elif name in _PARAGRAPHS:
            if name == "id":
                self._reference = Reference(text[start:end][:3].strip().upper())
            self._in_sidebar = name == "esb" or (self._in_sidebar and name != "esbe")
            self._current = self._paragraph
            if name not in _OF_POETRY or self._paragraph.kind:
                kind = "" if name in _OF_SCRIPTURE else f"\\{marker['opens']}"
                self._start_paragraph(kind, _PARAGRAPHS_LEFT.get(name))
            self._current.open_markers.clear()
        elif name in _NOTES:
            self._current = self._add("caption" if name == "fig" else "note")
            opening = _BEFORE_AN_OLD_CAPTION if name == "fig" else _CALLER
            start = found.end() if (found := opening.match(text, start, end)) else start
        elif marker["closes"] in _NOTES:
            self._current = self._paragraph
        elif marker["closes"]:
            del self._current.open_markers[-1:]
        elif name:
            is_nested = "+" in marker[0] or self._current is self._paragraph
            if name in _PARTS_OF_A_NOTE and not is_nested:
                self._current.open_markers.clear()
            self._current.open_markers.append(name)
        self._add_text(start, end, is_opened=bool(name))

    def _add_text(self, start: int, end: int, is_opened: bool) -> None:
        block = self._current
        if block.open_markers or block.kind in ("caption", r"\periph"):  # attributes follow a bar
            end = bar if (bar := self.splices.text.find("|", start, end)) >= 0 else end
        if reason := next(filter(None, map(_CHARACTERS_LEFT.get, block.open_markers[-4:])), None):
            block = self._add(block.kind or "reference", reason)
        if start < end:
            block.spans.append((start, end, is_opened))

    def pieces(self, block: _Block) -> Iterator[Piece]:
        slots = [self._slot(start, end) for start, end, _ in block.spans]
        text = "".join(slot.text for slot in slots)
        if block.is_left_as:
            yield from left(text, block.place, block.is_left_as)
        elif LETTER.search(text):
            opened = {n for n, (*_, is_opened) in enumerate(block.spans) if is_opened}
            yield passage_of(slots, block.place, opened, reserved="\\|~")

    def _slot(self, start: int, end: int) -> Slot:
        written = self.splices.text[start:end]
        text = _SPACES.sub(" ", _OPTIONAL_BREAK.sub(" ", written))

        def put(new: str) -> None:
            after = written[len(written.rstrip()) :]
            with_line_end = new.rstrip() + after if "\n" in after or "\r" in after else new
            self.splices.replace(start, end, written if new == text else with_line_end)

        return Slot(TAG, text, put)


def _name(marker: re.Match[str]) -> str:
    """Of an opening marker, without its level."""
    return (marker["opens"] or "").rstrip("0123456789-")
