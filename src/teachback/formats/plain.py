"""Plain text, line for line. Another format would have its markup translated, so it is refused."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from teachback.corpus.language_id.names import is_common_code, is_language_name
from teachback.corpus.readers.charsets import decode_loosely
from teachback.errors import UserError
from teachback.formats.original import Original
from teachback.formats.pieces import Contents, Passage, Splices

HEAD_BYTES = 4096
_ROWS_DOWN_TO_A_HEADER = 5

_BY_FIRST_BYTES = {
    rb"PK\x03\x04": "a Word or Excel file, or another zip archive",
    rb"%PDF-": "a PDF",
    rb"\xd0\xcf\x11\xe0": "an old Office file",
    rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "a compressed file",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"\xde\x12\x04\x95|\x95\x04\x12\xde": "a compiled gettext catalogue",
    rb"version https://git-lfs": "a Git LFS pointer",
}
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_BLOCK_TAG = r"<(?:div|p|ul|ol|table|section|article|main|nav|form|script|style|pre)\b[^<>]*>"
# By how it begins, or by a line that no prose has.
_BY_TEXT = {
    r"\AWEBVTT|^ *[\d:]+\d[.,]\d+ *--> *\d": "a subtitle file",
    r"\A\[Script Info\]": "an SSA subtitle file",
    r'^msgid ".*\n(?:".*\n)*msg(?:str|id_plural) "': "a gettext PO file",
    r"\A<(?:\?xml|xliff|tmx|resources|svg|srcset|refset)\b": "XLIFF or other XML",
    rf"(?i:^[ \t]*<(?:!doctype html|html|head|body)[\s>]|^[ \t]*{_BLOCK_TAG} *$)": "HTML",
    rf"\A(?:[\[\s]*+\{{\s*{_STRING}\s*:|\[[\[\s]*+{_STRING}\s*(?:,|\]\s*\Z))": "JSON",
    r"\A\\id [0-9A-Z]{3}\b|^\\[cv] \d": "USFM",
    r"\A\\(?:_sh v|lx )": "a Toolbox file",
    r"\A\{\\rtf": "an RTF file",
    r"^\\(?:documentclass\b|begin\{\w+\*?\})": "LaTeX",
    r"^1(?:\t[^\t\n]+){9}\n2(?:\t[^\t\n]+){9}$": "CoNLL-U",
    r"^```\w*$|\A---\n\w+:": "Markdown or YAML",
    rf"^{_STRING} *= *{_STRING};|\A(?:(?:#.*|)\n)*+(?:\w+[._][\w.]+ *=.*\n+){{2}}": (
        "a file of a program's strings"
    ),
}


def read_plain(original: Original) -> Contents:
    require_plain(head_of(original.path), str(original.path), original.encoding)
    return read_lines(original.text(), original.encoded)


def read_lines(text: str, encoded: Callable[[str], bytes] = str.encode) -> Contents:
    splices = Splices(text)
    lines = re.finditer(r"([^\r\n]*)(?:\r\n?|\n|\Z)", text)
    passages = [
        Passage(line[1], f"line {number}", partial(splices.replace, *line.span(1)))
        for number, line in enumerate(lines, 1)
    ]
    return Contents(passages, lambda: encoded(splices.applied()))


def require_plain(head: bytes, name: str, encoding: str | None = None) -> None:
    if kind := format_by_content(head, encoding):
        raise UserError(
            f"{name} is {kind}, not plain text; if `teachback translate --help` lists that "
            "format, give it as a file with its own suffix, and otherwise extract its text"
        )


def format_by_content(head: bytes, encoding: str | None) -> str | None:
    text = re.sub(r"\r\n?", "\n", decode_loosely(head[:HEAD_BYTES], encoding)).lstrip()
    kinds = [kind for start, kind in _BY_FIRST_BYTES.items() if re.match(start, head)]
    kinds += [kind for pattern, kind in _BY_TEXT.items() if re.search(pattern, text, re.MULTILINE)]
    kinds += ["a table"] * any(map(_is_header, text.split("\n")[:_ROWS_DOWN_TO_A_HEADER]))
    return kinds[0] if kinds else None


def _is_header(line: str) -> bool:
    """As id;en or English,Hausa is. Prose has a space after its commas."""
    cells = {each.strip('"').casefold() for each in re.split(r"[,;|\t](?! )", line)}
    return sum(is_common_code(each) or is_language_name(each) for each in cells) > 1


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)
