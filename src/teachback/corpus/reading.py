"""Reads users' plain-text files, one segment a line, without ever shifting a line."""

import codecs
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from teachback.errors import UserError

# str.splitlines() ends a line at each of these. In a corpus they are stray spaces.
_FALSE_LINE_BREAKS = re.compile("[\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_UNDECODABLE = re.compile("[\udc80-\udcff]")
_BLOCK_BYTES = 1 << 20


def read_segments(path: Path, name: str | None = None) -> Iterator[str]:
    """`name` is what errors call the file."""
    name = name or str(path)
    try:
        encoding, line_end = _sniff(path)
        with path.open(encoding=encoding, errors="surrogateescape", newline=line_end) as file:
            for number, line in enumerate(file, 1):
                yield as_segment(line, f"{name}, line {number}")
    except OSError as error:
        raise UserError(f"{name} cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise UserError(f"{name} is damaged UTF-16; save it again, as UTF-8") from None


def as_segment(line: str, place: str) -> str:
    """`line` was decoded with errors="surrogateescape"."""
    if _UNDECODABLE.search(line):
        raise UserError(f"{place} is not UTF-8 text; unpack or convert it to plain UTF-8")
    return _FALSE_LINE_BREAKS.sub(" ", line.removesuffix("\n").removesuffix("\r"))


def _sniff(path: Path) -> tuple[str, str]:
    """The encoding, and the line end: LF, or CR in a file that has no LF at all."""
    with path.open("rb") as file:
        is_utf16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    encoding = "utf-16" if is_utf16 else "utf-8-sig"
    with path.open(encoding=encoding, errors="replace", newline="") as text:
        has_lf = any("\n" in block for block in iter(lambda: text.read(_BLOCK_BYTES), ""))
    return encoding, "\n" if has_lf else "\r"


def require_same_length(line_counts: dict[str, int]) -> None:
    if len(set(line_counts.values())) > 1:
        counts = " but ".join(f"{name} has {count:,} lines" for name, count in line_counts.items())
        raise UserError(f"{counts}; line N of one must translate line N of the other")


def read_sources(sources: Sequence[Sequence[Path]]) -> Iterator[tuple[str, ...]]:
    """The rows of each source in turn. A source is one file for each language, line-aligned."""
    for files in sources:
        yield from zip(*map(read_segments, files), strict=True)
