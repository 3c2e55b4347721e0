"""Well-known files that are no corpus that we read. Each is refused by name, with what to do."""

import re

from teachback.corpus.readers.documents import Document
from teachback.errors import UserError

_AS_TEXT = "save its text as plain text, with one segment a line"
_AS_TABLE = "align its cues, and save them as TMX or a table"
_SET_FORMAT = ", or set `format` to text if it is that already"

_BY_BYTES = {
    rb"%PDF-": "a PDF; extract its text first",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as .xlsx",
    rb"7z\xbc\xaf": "a 7z archive; unpack it first",
    rb"Rar!\x1a": "a RAR archive; unpack it first",
    rb"version https://git-lfs": "a Git LFS pointer; fetch the file with `git lfs pull`",
    rb"\xde\x12\x04\x95|\x95\x04\x12\xde": "a compiled gettext catalogue; give its PO file",
    rb"SQLite format 3\0": "an SQLite database; export it as CSV, or a translation memory as TMX",
    rb"\x80[\x02-\x05][\x95}\](c]": "a Python pickle, which is never loaded; save it as JSON Lines",
    rb"\x93NUMPY": f"a NumPy array; {_AS_TEXT}",
    rb"\x89PNG\r|\xff\xd8\xff[\xdb-\xee]|GIF8[79]a": "an image, not text",
}
_BY_TEXT = {
    r"\A\{\\rtf": f"an RTF document; {_AS_TEXT}",
    r"\A\\id [0-9A-Z]{3}\b|^\\c \d+\s[\s\S]*^\\v \d": "USFM; extract its verses, one a line",
    r"\A\\_sh v|\A\\lx ": "a Toolbox file; export it as a table",
    r"\AWEBVTT\b": f"a WebVTT subtitle file; {_AS_TABLE}",
    r"\A\d+\s+[\d:,.]+ --> \d": f"an SRT subtitle file; {_AS_TABLE}",
    r"\A\[Script Info\]": f"an SSA subtitle file; {_AS_TABLE}",
    r"^1(\t[^\t\n]+){9}\n2(\t[^\t\n]+){9}$": "CoNLL-U; extract its `# text` lines",
    r"^\\documentclass\b": f"a LaTeX document; {_AS_TEXT}",
}
_BY_SUFFIX = {
    (".docx", ".docm"): f"a Word document; {_AS_TEXT}",
    (".pptx",): f"a PowerPoint presentation; {_AS_TEXT}",
    (".usfm",): "USFM; extract its verses, one a line",
    (".html", ".xhtml"): f"a web page; {_AS_TEXT}",
    (".properties", ".strings"): "a file of a program's strings; convert it to XLIFF or PO",
    (".yaml",): "YAML; convert it to JSON Lines or a table",
}
# Formats that are zip archives, by a member that they have.
_BY_MEMBER = {
    "word/document.xml": _BY_SUFFIX[".docx", ".docm"],
    "ppt/presentation.xml": _BY_SUFFIX[(".pptx",)],
    "xl/workbook.xml": "an Excel workbook; name it .xlsx, or set `format` to xlsx",
    "xl/workbook.bin": "a binary Excel workbook; save it as .xlsx",
    "META-INF/manifest.xml": "an OpenDocument file; save it as .xlsx, CSV or plain text",
    "META-INF/container.xml": f"an EPUB book; {_AS_TEXT}",
}
_FIRST_TAG = re.compile(
    r"(?:<\?.*?\?>|<!--.*?-->|\s)*+<(?:!DOCTYPE\s+)?(?:\w+:)?(\w+)", re.I | re.S
)


def first_tag(text: str) -> str | None:
    return match[1].lower() if (match := _FIRST_TAG.match(text)) else None


def refuse_non_corpus(document: Document) -> None:
    """What a failed download or a wrong click leaves in a corpus's place."""
    if not (head := document.head()):
        raise UserError(f"{document.name} is empty; fill it, or leave it out")
    if first_tag(document.opening_text()) == "html":
        raise UserError(f"{document.name} is a web page, not a corpus; download it again")
    for magic, what in _BY_BYTES.items():
        if re.match(magic, head):
            raise UserError(f"{document.name} is {what}")


def refuse_other_text_format(document: Document, text: str) -> None:
    """`text` is how it begins. No suffix is short enough for a language's code, as srt is."""
    suffix, text = document.bare_name.suffix.lower(), text.replace("\r\n", "\n")
    found = [what for pattern, what in _BY_TEXT.items() if re.search(pattern, text, re.MULTILINE)]
    if found := found or [what for suffixes, what in _BY_SUFFIX.items() if suffix in suffixes]:
        raise UserError(f"{document.name} is {found[0]}{_SET_FORMAT}")


def refuse_zipped_format(archive: Document, members: list[str]) -> None:
    for member, what in _BY_MEMBER.items():
        if member in members:
            raise UserError(f"{archive.name} is {what}")
