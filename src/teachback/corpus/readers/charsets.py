"""The one place where a user's bytes become text, for corpora, `score` and `translate` alike."""

import codecs
from collections.abc import Iterator
from io import BufferedIOBase
from itertools import chain
from typing import Any

import webencodings

from teachback.config.sources import Limits
from teachback.errors import FileError, UserError

BLOCK_BYTES = 1 << 20
UNDECODED = "\ufffd"


class UndecodableError(FileError):
    pass


def decode_lines(
    stream: BufferedIOBase,
    name: str,
    encoding: str | None = None,
    limit: int = Limits().line_characters,
    declared: str | None = None,
) -> Iterator[str]:
    """Only LF and CRLF end a line, or CR in text with no LF at all.

    A line is yielded as soon as it has arrived, so the stream may be a terminal or a pipe.
    """
    blocks = decode(stream, name, encoding, declared)
    return chain.from_iterable(_blocks_of_lines(blocks, name, limit))


def decode(
    stream: BufferedIOBase, name: str, encoding: str | None = None, declared: str | None = None
) -> Iterator[str]:
    """The text, in blocks. A byte-order mark decides, else `encoding`, `declared` or UTF-8.

    `encoding` is the user's setting, and `declared` what the file itself says. With no `encoding`,
    bytes that do not decode are an error. With one, they become `UNDECODED`.
    """
    try:
        decoder = _decoder(encoding or declared, errors="replace" if encoding else "strict")
    except LookupError:
        raise UserError(
            f"{name}: the encoding {encoding or declared!r} is unknown; "
            "set `encoding` to one such as cp1252 or utf-8"
        ) from None
    lines_before, is_finished = 0, False
    while not is_finished:
        block = stream.read1(BLOCK_BYTES)
        is_finished = not block
        try:
            text: str = decoder.decode(block, final=is_finished)
        except UnicodeError as error:
            raise _undecodable(error, name, encoding, lines_before) from None
        if not lines_before:
            _require_text(text, name)
        lines_before += text.count("\n")
        yield text


def decode_loosely(head: bytes, encoding: str | None = None) -> str:
    """The start of a file, good enough to tell its format or its size by."""
    try:
        return str(_decoder(encoding, errors="replace").decode(head))
    except (UnicodeError, LookupError):  # `decode` says why, once the file is read
        return ""


def _decoder(encoding: str | None, errors: str) -> Any:
    try:
        "a".encode(encoding or "utf-8")  # refuses codecs that are not for text, such as zip
    except ValueError:
        raise LookupError(encoding) from None
    codec = codecs.lookup(encoding or "utf-8")
    if codec.name.startswith("utf-32"):  # whose mark webencodings would take for UTF-16's
        return codec.incrementaldecoder(errors)
    return webencodings.IncrementalDecoder(webencodings.Encoding(codec.name, codec), errors)


def _undecodable(error: UnicodeError, name: str, encoding: str | None, lines: int) -> UserError:
    if encoding or not isinstance(error, UnicodeDecodeError):
        return UserError(f"{name} is not {encoding} ({error}); check its `encoding`")
    lines += decode_loosely(error.object[: error.start], error.encoding).count("\n")
    return UndecodableError(
        f"{name}, line {lines + 1} is not {error.encoding.upper()}",
        "; set `encoding` to the file's own, such as cp1252, utf-16-le or utf-32, "
        f"or to {error.encoding} to drop such lines",
    )


def _require_text(start: str, name: str) -> None:
    """A stray NUL is harmless, but no text has one for every line."""
    if start.count("\0") >= max(2, start.count("\n")):
        raise UserError(
            f"{name} is full of NUL characters, so it is either not text or in a wider encoding; "
            "set `encoding` to the file's own, such as utf-16-le or utf-32"
        )


def _blocks_of_lines(blocks: Iterator[str], name: str, limit: int) -> Iterator[list[str]]:
    unfinished, count, line_end = "", 0, None
    for block in blocks:
        text = unfinished + block
        if line_end == "\r" and "\n" in block:  # so all that came before was one line
            raise _too_long(name, 1, limit)
        if line_end is None and ("\n" in block or len(text) > limit + 1):
            line_end = "\n" if "\n" in block else "\r"
        if line_end is None:
            unfinished = text
            continue
        lines = text.replace("\r\n", "\n").split(line_end)
        _require_short(lines, name, count, limit)
        unfinished = lines.pop()
        count += len(lines)
        yield lines
    if unfinished:
        last = unfinished.removesuffix("\r")
        lines = [last] if line_end else last.split("\r")
        _require_short(lines, name, count, limit)
        yield lines


def _require_short(lines: list[str], name: str, lines_before: int, limit: int) -> None:
    if max(map(len, lines)) > limit:
        first = next(number for number, line in enumerate(lines, 1) if len(line) > limit)
        raise _too_long(name, lines_before + first, limit)


def _too_long(name: str, line: int, limit: int) -> UserError:
    return UserError(
        f"{name}, line {line} is over {limit:,} characters long; "
        "check that it has one segment a line, or raise data.limits.line_characters"
    )
