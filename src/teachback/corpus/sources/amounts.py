"""Roughly how much text files hold, from their size and their first lines."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from teachback.corpus.readers.decoding import decode_loosely
from teachback.corpus.readers.formats import is_packed

_USUAL_LINE_CHARACTERS = 120
_CHARACTERS_A_TOKEN = 4

_HEAD_BYTES = 1 << 20
_CHARACTERS_A_PACKED_BYTE = 2.5  # in a workbook, an archive or a compressed file
_TEXT_IN_XML = 0.4


@dataclass(frozen=True)
class Amount:
    lines: float = 0
    characters: float = 0

    @property
    def tokens(self) -> float:
        return self.characters / _CHARACTERS_A_TOKEN

    @property
    def line(self) -> float:
        """The mean, in tokens."""
        characters = self.characters / self.lines if self.characters else _USUAL_LINE_CHARACTERS
        return characters / _CHARACTERS_A_TOKEN

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.lines + other.lines, self.characters + other.characters)

    def __mul__(self, factor: float) -> "Amount":
        return Amount(self.lines * factor, self.characters * factor)

    def at_most(self, lines: float | None) -> "Amount":
        return self * (lines / self.lines) if lines is not None and lines < self.lines else self


def amount_in(files: Iterable[Path], columns: int = 1) -> Amount:
    """Of all their columns, as if each had lines of its own."""
    return sum((_amount(file, columns) for file in files), Amount())


def _amount(file: Path, columns: int) -> Amount:
    with file.open("rb") as opened:
        head, size = opened.read(_HEAD_BYTES), file.stat().st_size
    text = decode_loosely(head)
    if is_packed(head):
        characters = size * _CHARACTERS_A_PACKED_BYTE
    elif text.startswith(("<?xml", "<tmx", "<xliff", "<dataset", "<srcset", "<refset")):
        characters = size * _TEXT_IN_XML
    else:
        return Amount(max(1, text.count("\n")) * columns, len(text)) * (size / max(1, len(head)))
    return Amount(characters / _USUAL_LINE_CHARACTERS, characters)
