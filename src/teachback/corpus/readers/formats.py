"""The readers, and how a file's format is told."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from teachback.config.sources import Format
from teachback.corpus.readers import archives, delimited, records, wmt
from teachback.corpus.readers.decoding import decode_loosely
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.plain import read_text
from teachback.corpus.readers.segments import Request, Segments
from teachback.corpus.readers.spreadsheet import read_xlsx
from teachback.corpus.readers.tmx import read_tmx
from teachback.corpus.readers.xliff import read_xliff
from teachback.errors import UserError


@dataclass(frozen=True)
class Reader:
    read: Callable[[Document, Request], Segments]
    suffixes: tuple[str, ...] = ()
    roots: tuple[str, ...] = ()  # the first tag
    has_one_language: bool = False


READERS: dict[Format, Reader] = {
    "text": Reader(read_text, has_one_language=True),
    "tsv": Reader(delimited.read_tsv, (".tsv", ".tab")),
    "csv": Reader(delimited.read_csv, (".csv",)),
    "xlsx": Reader(read_xlsx, (".xlsx", ".xlsm")),
    "jsonl": Reader(records.read_jsonl, (".jsonl", ".ndjson", ".json")),
    "parquet": Reader(records.read_parquet, (".parquet",)),
    "tmx": Reader(read_tmx, (".tmx",), ("tmx",)),
    "xliff": Reader(read_xliff, (".xliff", ".xlf"), ("xliff",)),
    "wmt": Reader(wmt.read_wmt_xml, (), ("dataset",)),
    "sgm": Reader(wmt.read_sgm, (".sgm",), ("srcset", "refset", "mteval"), has_one_language=True),
}

_FIRST_TAG = re.compile(r"(?:<\?.*?\?>|<!--.*?-->|\s)*<(?:!DOCTYPE\s+)?(?:\w+:)?(\w+)", re.I | re.S)
_NOT_CORPORA = {
    b"%PDF-": "a PDF; extract its text first",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as .xlsx",
    b"7z\xbc\xaf": "a 7z archive; unpack it first",
    b"Rar!\x1a": "a RAR archive; unpack it first",
    b"version https://git-lfs": "a Git LFS pointer; fetch the file with `git lfs pull`",
}


def reader_for(document: Document, request: Request) -> Reader:
    name = request.settings.format or _detect(document, request)
    if READERS[name].has_one_language and len(request.languages) > 1:
        raise UserError(
            f"{document.name} holds one language, and bitext takes two; put {{lang}} in its path "
            "where the two names differ, or give `files`"
        )
    return READERS[name]


def is_archive(document: Document, request: Request) -> bool:
    head = document.head()
    is_workbook = request.settings.format == "xlsx" or _by_suffix(document) == "xlsx"
    return archives.is_tar(head) or (archives.is_zip(head) and not is_workbook)


def refuse_non_corpus(document: Document) -> None:
    """What a failed download or a wrong click leaves in a corpus's place."""
    head = document.head()
    if not head:
        raise UserError(f"{document.name} is empty; fill it, or remove it from params.yaml")
    if _first_tag(head) == "html":
        raise UserError(f"{document.name} is a web page, not a corpus; download it again")
    for magic, what in _NOT_CORPORA.items():
        if head.startswith(magic):
            raise UserError(f"{document.name} is {what}")


def _detect(document: Document, request: Request) -> Format:
    refuse_non_corpus(document)
    head = document.head()
    if is_archive(document, request):
        raise UserError(f"{document.name} is an archive inside another; unpack the outer one")
    first_tag = _first_tag(head)
    for name, reader in READERS.items():
        if first_tag in reader.roots:
            return name
    if found := _by_suffix(document):
        return found
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    if (
        decode_loosely(head).lstrip("\ufeff \t\r\n").startswith("<?xml")
        or document.bare_name.suffix.lower() == ".xml"
    ):
        raise UserError(
            f"{document.name} is XML, but not TMX, XLIFF or a WMT test set: "
            f"it begins with <{first_tag}>"
        )
    if re.match(r'\{\s*"[^"]*"\s*:', decode_loosely(head).lstrip("\ufeff \t\r\n")):
        return "jsonl"
    has_columns = request.settings.columns or (len(request.languages) > 1 and b"\t" in head)
    return "tsv" if has_columns else "text"


def _by_suffix(document: Document) -> Format | None:
    suffix = document.bare_name.suffix.lower()
    return next((name for name, reader in READERS.items() if suffix in reader.suffixes), None)


def _first_tag(head: bytes) -> str | None:
    match = _FIRST_TAG.match(decode_loosely(head).lstrip("\ufeff \t\r\n"))
    return match[1].lower() if match else None
