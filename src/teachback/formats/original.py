"""The file that is to be translated, and what the user has said about it."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from teachback.config.languages import Direction
from teachback.corpus.language_id.names import means
from teachback.corpus.readers.charsets import UndecodableError, decode
from teachback.errors import UserError

MOST_BYTES = 256 << 20  # unpacked, because a document is held in memory


@dataclass(frozen=True)
class Original:
    path: Path
    direction: Direction
    encoding: str | None = None
    column: str | None = None
    sheet: str | None = None

    @property
    def name(self) -> str:
        return str(self.path)

    def text(self, declared: str | None = None) -> str:
        """`declared` is the encoding that the file itself names."""
        with self.path.open("rb") as file, advising_the_encoding_flag():
            return "".join(decode(file, str(self.path), declared=self.encoding or declared))

    def encoded(self, text: str) -> bytes:
        """UTF-8, which Windows programs know by its mark, if the input had one or was not UTF-8."""
        with self.path.open("rb") as file:
            marks = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            is_marked = file.read(3).startswith(marks) or bool(self.encoding)
        return text.encode("utf-8-sig" if is_marked else "utf-8")

    def is_template(self, declared_target: str | None) -> bool:
        """Some tools give a file that awaits translation its source language for a target."""
        source, target = self.direction.languages
        if declared_target and means(declared_target, source):
            return not means(declared_target, target)
        self.require_language(declared_target, target, "target")
        return False

    def require_language(self, declared: str | None, wanted: str, role: str) -> None:
        if declared and not means(declared, wanted):
            raise UserError(
                f"{self.path} says that its {role} language is {declared}, and this translates "
                f"{self.direction}; choose another direction, or correct the file"
            )

    def require_modest(self, size: int) -> None:
        if size > MOST_BYTES:
            raise UserError(
                f"{self.name} holds over {MOST_BYTES >> 20} MB; split it, "
                "or give its text as plain text, which `translate` takes on standard input"
            )

    def damaged(self, cause: object) -> UserError:
        return UserError(
            f"{self.path} is damaged, or is no {self.path.suffix} file ({cause}); "
            "save it again as one"
        )


@contextmanager
def advising_the_encoding_flag() -> Iterator[None]:
    try:
        yield
    except UndecodableError as error:
        raise UserError(
            f"{error.finding}, the encoding that it was read in; "
            "give its own with --encoding, such as cp1252"
        ) from None
