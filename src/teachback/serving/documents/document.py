"""What every format is given: a file, and the means to translate its passages."""

import codecs
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from teachback.config.languages import Direction
from teachback.corpus.language_id.names import means
from teachback.corpus.readers.decoding import UNDECODED, decode
from teachback.corpus.sampling import batched
from teachback.errors import UserError
from teachback.events import Events
from teachback.serving.passages import lines_of, rebuilt
from teachback.translation.text.translator import Translation

Review = Callable[[Sequence[str]], list[Translation]]

MOST_BYTES = 256 << 20  # unpacked, because a document is held in memory
_LINES_AT_ONCE = 500


class Passage(NamedTuple):
    text: str
    place: str  # for the reviewer, such as "cue 12"


@dataclass
class Document:
    path: Path
    direction: Direction
    review: Review
    events: Events
    encoding: str | None = None
    column: str | None = None
    sheet: str | None = None
    translated: list[tuple[str, Translation]] = field(default_factory=list)  # with their places

    def translate(self, passages: Sequence[Passage]) -> list[str]:
        """Each keeps its line breaks, and the marks of its structure."""
        lines = [(each.place, line) for each in passages for line in lines_of(each.text)]
        found: list[Translation] = []
        with self.events.progress(len(lines), "lines") as advance:
            for batch in batched(lines, _LINES_AT_ONCE):
                found += self.review([line for _, line in batch])
                advance(len(batch))
        places = (f"{self.path.name}, {place}" for place, _ in lines)
        self.translated += zip(places, found, strict=True)
        remaining = iter(found)
        return [rebuilt(each.text, remaining) for each in passages]

    def read_text(self) -> str:
        with self.path.open("rb") as file, encoding_explained():
            text = "".join(decode(file, str(self.path), self.encoding))
        require_decoded(text, str(self.path), self.encoding)
        return text

    def write_text(self, text: str, out: Path) -> None:
        """UTF-8, which Windows programs know by its mark, if the input had one or was not UTF-8."""
        with self.path.open("rb") as file:
            marks = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            is_marked = file.read(3).startswith(marks) or bool(self.encoding)
        out.write_bytes(text.encode("utf-8-sig" if is_marked else "utf-8"))

    def parse_xml(self, content: bytes) -> Any:
        from lxml import etree

        try:
            return etree.fromstring(content, etree.XMLParser(resolve_entities=False))
        except etree.XMLSyntaxError as error:
            raise self.damaged(error.msg) from None

    @contextmanager
    def open_zip(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                self.require_modest(sum(each.file_size for each in archive.infolist()))
                yield archive
        except zipfile.BadZipFile as error:
            raise self.damaged(f"{error}, or it has a password") from None

    def require_modest(self, size: int) -> None:
        if size > MOST_BYTES:
            raise UserError(
                f"{self.path} holds over {MOST_BYTES >> 20} MB; split it, "
                "or give plain text on standard input"
            )

    def require_language(self, declared: str | None, wanted: str, role: str) -> None:
        if declared and not means(declared, wanted):
            raise UserError(
                f"{self.path} says that its {role} language is {declared}, and this translates "
                f"{self.direction}; choose another direction, or correct the file"
            )

    def damaged(self, cause: object) -> UserError:
        kind = self.path.suffix
        return UserError(f"{self.path} cannot be read as {kind} ({cause}); save it again as one")


@contextmanager
def encoding_explained() -> Iterator[None]:
    """The readers of corpora advise a key of params.yaml."""
    try:
        yield
    except UserError as error:
        cause, found, _ = str(error).partition("; set `encoding`")
        if not found:
            raise
        raise UserError(f"{cause}; give its own with --encoding, such as cp1252") from None


def require_decoded(text: str, name: str, encoding: str | None) -> None:
    if encoding and UNDECODED in text:
        raise UserError(f"{name} is not all {encoding}; check --encoding")
