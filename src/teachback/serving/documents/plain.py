"""Plain text, line for line."""

import re
from pathlib import Path

from teachback.corpus.readers.decoding import decode_loosely
from teachback.errors import UserError
from teachback.serving.documents.document import Document, Passage

HEAD_BYTES = 4096

_BY_FIRST_BYTES = {
    b"PK\x03\x04": "a Word or Excel file, or another zip archive",
    b"%PDF-": "a PDF",
    b"\xd0\xcf\x11\xe0": "an old Word or Excel file",
    b"{\\rtf": "an RTF file",
}
_BY_TEXT = {
    r"\AWEBVTT|^[\d:]+\d[.,]\d+ *--> *\d": "a subtitle file",
    r'^msgid ".*\n(?:".*\n)*msg(?:str|id_plural) "': "a gettext PO file",
    r"\A\s*<(?:\?xml|xliff)\b": "XLIFF or other XML",
}


def translate_plain(document: Document, out: Path) -> None:
    with document.path.open("rb") as file:
        require_plain(file.read(HEAD_BYTES), str(document.path))
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|\Z)", document.read_text())
    passages = [Passage(line, f"line {number}") for number, line in enumerate(lines, 1)]
    document.write_text("".join(document.translate(passages)), out)


def require_plain(head: bytes, name: str) -> None:
    """Taken line by line, a document would have its timestamps and its markup translated."""
    kinds = [kind for start, kind in _BY_FIRST_BYTES.items() if head.startswith(start)]
    text = decode_loosely(head)
    kinds += [kind for pattern, kind in _BY_TEXT.items() if re.search(pattern, text, re.MULTILINE)]
    if kinds:
        raise UserError(
            f"{name} is {kinds[0]}, not plain text; "
            "give it as `teachback translate FILE`, with its own suffix"
        )
