"""Decodes a file into lines without ever shifting or garbling one."""

import codecs
from collections.abc import Iterator
from itertools import chain

from teachback.corpus.readers.documents import BLOCK_BYTES, Document
from teachback.errors import UserError

# UTF-32's little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_MOST_NUL_IN_TEXT = 0.05


def read_lines(document: Document, encoding: str | None = None) -> Iterator[str]:
    """Only LF and CRLF end a line, or CR in a file with no LF at all.

    With no `encoding`, bytes that do not decode are an error. With one, they become U+FFFD.
    """
    return chain.from_iterable(_blocks_of_lines(document, encoding))


def require_same_length(line_counts: list[tuple[str, int]]) -> None:
    if len({count for _, count in line_counts}) > 1:
        counts = " but ".join(f"{name} has {count:,} lines" for name, count in line_counts)
        raise UserError(f"{counts}; line N of one must translate line N of the other")


def opening_text(head: bytes) -> str:
    """Good enough to tell a format by."""
    return head.decode(_marked_encoding(head) or "utf-8", errors="replace").lstrip("\ufeff \t\r\n")


def _blocks_of_lines(document: Document, encoding: str | None) -> Iterator[list[str]]:
    has_lf = any("\n" in block for block in _decoded(document, encoding))
    limit = document.limits.line_characters
    unfinished, count = "", 0
    for block in _decoded(document, encoding):
        text = unfinished + block
        lines = text.replace("\r\n", "\n").split("\n") if has_lf else text.split("\r")
        if max(map(len, lines)) > limit:
            number = count + next(n for n, line in enumerate(lines, 1) if len(line) > limit)
            raise UserError(
                f"{document.name}, line {number} is over {limit:,} characters long; "
                "check that it has one segment a line, or raise data.limits.line_characters"
            )
        unfinished = lines.pop()
        count += len(lines)
        yield lines
    if unfinished:
        yield [unfinished.removesuffix("\r")]


def _decoded(document: Document, encoding: str | None) -> Iterator[str]:
    with document.open() as file:
        block = file.read(BLOCK_BYTES)
        name = _marked_encoding(block) or encoding or _unmarked_encoding(block, document)
        decoder = _decoder(name, "replace" if encoding else "strict")
        lines_before = 0
        while True:
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeError as error:
                if encoding or not isinstance(error, UnicodeDecodeError):
                    raise UserError(f"{document.name} is not {name} ({error})") from None
                good = error.object[: error.start].decode(error.encoding, errors="replace")
                number = lines_before + good.count("\n") + 1
                raise UserError(
                    f"{document.name}, line {number} is not {error.encoding.upper()}; set "
                    f"`encoding` to the file's own, such as cp1252, or to {error.encoding} to drop "
                    "such lines"
                ) from None
            lines_before += text.count("\n")
            yield text
            if not block:
                return
            block = file.read(BLOCK_BYTES)


def _marked_encoding(head: bytes) -> str | None:
    return next((name for mark, name in _BYTE_ORDER_MARKS.items() if head.startswith(mark)), None)


def _unmarked_encoding(head: bytes, document: Document) -> str:
    # Indic text in UTF-16 has few zero bytes, and none of its bytes need be invalid in UTF-8.
    has_wide_line_ends = head.count(b"\n\x00") + head.count(b"\x00\n") >= head.count(b"\n") > 1
    if has_wide_line_ends or head.count(0) > 2 + _MOST_NUL_IN_TEXT * len(head):
        raise UserError(
            f"{document.name} is not UTF-8 text; if it is UTF-16, set `encoding` to utf-16-le"
        )
    return "utf-8"


def _decoder(name: str, errors: str) -> codecs.IncrementalDecoder:
    try:
        "a".encode(name)  # refuses codecs that are not for text, such as zip
        return codecs.getincrementaldecoder(name)(errors)
    except LookupError:
        raise UserError(f"encoding: {name!r} is unknown; write it like cp1252 or utf-8") from None
