"""Well-known files that are no corpus that we read. Each is refused by name, with what to do."""

import re

from teachback.corpus.readers.documents import Document
from teachback.errors import UserError

WEB_PAGES = (".html", ".htm", ".xhtml")
_AS_TEXT = "save its text as plain text, with one segment a line"
_SET_FORMAT = ", or set `format` to text if it is that already"

_BY_BYTES = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as .xlsx or .docx",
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
    r"\A\{\\rtf": "an RTF document; save it as .docx",
    r"\A\\_sh v|\A\\lx ": "a Toolbox file; export it as a table",
    r"\A\[Script Info\]": "an SSA subtitle file; save it as SRT",
    r"^1(\t[^\t\n]+){9}\n2(\t[^\t\n]+){9}$": "CoNLL-U; extract its `# text` lines",
    r"^\\documentclass\b": f"a LaTeX document; {_AS_TEXT}",
}
_BY_SUFFIX = {
    (".properties", ".strings"): "a file of a program's strings; convert it to XLIFF or PO",
    (".yaml",): "YAML; convert it to JSON Lines or a table",
}
# Formats that are zip archives, by a member that they have.
_BY_MEMBER = {
    "word/document.xml": "a Word document; name it .docx, or set `format` to docx",
    "ppt/presentation.xml": "a PowerPoint file; name it .pptx, or set `format` to pptx",
    "xl/workbook.xml": "an Excel workbook; name it .xlsx, or set `format` to xlsx",
    "xl/workbook.bin": "a binary Excel workbook; save it as .xlsx",
    "META-INF/manifest.xml": "an OpenDocument file; save it as .xlsx, .docx or plain text",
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
    is_named_a_page = document.bare_name.suffix.lower() in WEB_PAGES
    if first_tag(document.opening_text()) == "html" and not is_named_a_page:
        raise UserError(
            f"{document.name} is a web page, not a corpus; download it again, "
            "or name it .html if you want the page's own text"
        )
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
