"""Roughly how much text files hold, from their size and their first lines."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.config.sources import Format, Limits, Reading
from teachback.corpus.readers.charsets import decode_loosely
from teachback.corpus.readers.documents import Document, files_in
from teachback.corpus.readers.formats import READERS, is_packed
from teachback.corpus.readers.prose import sentences
from teachback.corpus.readers.segments import Request
from teachback.errors import UserError

_USUAL_LINE_CHARACTERS = 120
_CHARACTERS_A_TOKEN = 4

_HEAD_BYTES = 1 << 20
_CHARACTERS_A_PACKED_BYTE = 2.5  # in a workbook, an archive or a compressed file
_TEXT_IN_XML = 0.4
_DOCUMENTS_READ = 12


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


def amount_in(paths: Iterable[Path], columns: int = 1) -> Amount:
    """Of files and folders: of all their columns, as if each had lines of its own."""
    files = sorted(x for path in paths for x in (files_in(path) if path.is_dir() else [path]))
    amount = sum((_amount(file, columns) for file in files if not prose_format(file)), Amount())
    # A document's size says little, as it may be mostly styles and pictures.
    if documents := sorted(filter(prose_format, files), key=lambda x: x.stat().st_size):
        read = documents[
            len(documents) // _DOCUMENTS_READ // 2 :: -(-len(documents) // _DOCUMENTS_READ)
        ]
        found = (_in_document(each, each.stat().st_mtime_ns) for each in read)
        amount += sum(found, Amount()) * (len(documents) / len(read))
    return amount


def prose_format(file: Path) -> Format | None:
    """By its suffix, if it is a document."""
    found = (x for x, reader in READERS.items() if file.suffix.lower() in reader.suffixes)
    return next((name for name in found if READERS[name].is_prose), None)


@cache
def _in_document(file: Path, modified: int) -> Amount:
    with TemporaryDirectory() as scratch:
        request = Request(("und",), Reading(), Path(scratch), note=lambda _: None)
        try:
            found = sentences(prose_format(file) or "text", Document(file, "", Limits()), request)
            lengths = [len(each.text) for each in found if not each.fault]
        except UserError:  # it may need its source's settings; if not, the run says what is wrong
            return _amount(file, columns=1)
    return Amount(len(lengths), sum(lengths))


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
