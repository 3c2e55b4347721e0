"""A file to read, under the name that its owner knows, with any compression undone."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any
from uuid import uuid4

from teachback.config.sources import Limits
from teachback.corpus.readers.charsets import BLOCK_BYTES, decode, decode_lines, decode_loosely
from teachback.errors import UserError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_FREE_EXPANSION_BYTES = 1 << 20  # small files may be very repetitive
_HEAD_BYTES = 4096
_PROBED_BYTES = 16 << 20
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.open,
}
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
# Hidden files, Office's locks, Windows' notes on a folder, and what a saved web page comes with.
_HOLDS_NO_TEXT = re.compile(
    r"(?:^|/)(?:\.|~\$|thumbs\.db$|desktop\.ini$)"
    r"|\.(?:png|jpe?g|gif|svg|webp|ico|css|js|woff2?|ttf|mp[34]|wav)$",
    re.IGNORECASE,
)
DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError)


@dataclass(frozen=True)
class Document:
    path: Path
    name: str
    limits: Limits

    @classmethod
    def from_argument(cls, name: str, scratch: Path) -> "Document":
        """Readers open a file more than once, so a pipe is saved first."""
        path = Path(name)
        if path.is_fifo() or path.is_char_device():
            with path.open("rb") as pipe:
                path = spool(pipe, scratch)
        return cls(path, name, Limits())

    @property
    def bare_name(self) -> PurePosixPath:
        """Without folders or the suffix of its compression."""
        name = PurePosixPath(PurePosixPath(self.name).name)
        return name.with_suffix("") if name.suffix.lower() in _COMPRESSED else name

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """Compression is told by content, since downloads are often misnamed."""
        try:
            file = self.path.open("rb")
        except OSError as error:
            raise UserError(f"{self.name} cannot be read: {error.strerror}") from None
        with file:
            start = file.peek(16)
            for magic, decompress in _DECOMPRESSORS.items():
                if re.match(magic, start):
                    yield io.BufferedReader(_Expanding(decompress(file), file, self), BLOCK_BYTES)
                    return
            yield file

    def head(self) -> bytes:
        with self.open() as file:
            return file.read(_HEAD_BYTES)

    def opening_text(self, encoding: str | None = None) -> str:
        return decode_loosely(self.head(), encoding).lstrip("\ufeff \t\r\n")

    def text(self, encoding: str | None = None, declared: str | None = None) -> Iterator[str]:
        with self.open() as file:
            yield from decode(file, self.name, encoding, declared)

    def lines(self, encoding: str | None = None, declared: str | None = None) -> Iterator[str]:
        with self.open() as file:
            yield from decode_lines(
                file, self.name, encoding, self.limits.line_characters, declared
            )

    def probe(self) -> None:
        """Unpacks the start at full speed, so that most refusals come before any slow reading."""
        with self.open() as file:
            file.read(_PROBED_BYTES)

    def seekable(self, scratch: Path) -> Path:
        """For formats that are read from the end."""
        with self.open() as file:
            return self.path if file.seekable() else spool(file, scratch)

    def require_modest(self, packed_bytes: int, unpacked_bytes: int) -> None:
        if unpacked_bytes > _FREE_EXPANSION_BYTES + self.limits.expansion * packed_bytes:
            raise UserError(
                f"{self.name} unpacks to over {self.limits.expansion:g} times its size, which "
                "real text does not; if it is right, raise data.limits.expansion"
            )

    def damaged(self, cause: object) -> UserError:
        return UserError(f"{self.name} is cut short or damaged ({cause}); get it again")


def files_in(folder: Path) -> list[Path]:
    """At any depth, less what holds no text. Of a Paratext project, only its books."""
    every = (x for x in sorted(folder.rglob("*")) if x.is_file())
    files = [x for x in every if not _HOLDS_NO_TEXT.search(x.relative_to(folder).as_posix())]
    books = [x for x in files if x.parent == folder and x.suffix.lower() in (".sfm", ".usfm")]
    return books if books and folder / "Settings.xml" in files else files


def is_compressed(head: bytes) -> bool:
    return any(re.match(magic, head) for magic in _DECOMPRESSORS)


def spool(stream: IO[bytes], scratch: Path) -> Path:
    """The name is ours, so nothing in an archive decides where a file is written."""
    with (path := scratch / uuid4().hex).open("xb") as file:
        shutil.copyfileobj(stream, file, BLOCK_BYTES)
    return path


class _Expanding(io.RawIOBase):
    def __init__(self, unpacked: Any, packed: IO[bytes], document: Document) -> None:
        self._unpacked, self._packed, self._document = unpacked, packed, document
        self._bytes = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._unpacked.readinto(buffer)
        except DAMAGE as error:
            raise self._document.damaged(error) from None
        self._bytes += count
        self._document.require_modest(self._packed.tell(), self._bytes)
        return count
