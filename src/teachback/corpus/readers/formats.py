"""The readers, and how a file's format is told."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from teachback.config.sources import Format
from teachback.corpus.readers import archives, delimited, records, wmt
from teachback.corpus.readers.documents import Document, is_compressed
from teachback.corpus.readers.po import read_po
from teachback.corpus.readers.prose import read_prose
from teachback.corpus.readers.segments import Request, Segment, Segments
from teachback.corpus.readers.spreadsheet import read_xlsx
from teachback.corpus.readers.tbx import read_tbx
from teachback.corpus.readers.tmx import read_tmx
from teachback.corpus.readers.unreadable import (
    WEB_PAGES,
    first_tag,
    refuse_non_corpus,
    refuse_other_text_format,
)
from teachback.corpus.readers.xliff import read_xliff
from teachback.errors import UserError


@dataclass(frozen=True)
class Reader:
    read: Callable[[Document, Request], Segments]
    suffixes: tuple[str, ...] = ()
    roots: tuple[str, ...] = ()  # the first tag
    magic: tuple[bytes, ...] = ()  # how a binary format begins
    has_one_language: bool = False
    is_prose: bool = False  # a document, whose segments are its sentences


def _prose(name: Format, *suffixes: str, magic: tuple[bytes, ...] = ()) -> Reader:
    read = partial(read_prose, name)
    return Reader(read, suffixes, magic=magic, has_one_language=True, is_prose=True)


def read_text(document: Document, request: Request) -> Segments:
    """Plain text: one segment a line."""
    where = f"{document.name}, line"
    for number, line in enumerate(document.lines(request.settings.encoding), 1):
        yield Segment((line,), where, number)


READERS: dict[Format, Reader] = {
    "text": Reader(read_text, has_one_language=True),
    "tsv": Reader(delimited.read_tsv, (".tsv", ".tab")),
    "csv": Reader(delimited.read_csv, (".csv",)),
    "xlsx": Reader(read_xlsx, (".xlsx", ".xlsm")),
    "jsonl": Reader(records.read_jsonl, (".jsonl", ".ndjson", ".json")),
    "parquet": Reader(records.read_parquet, (".parquet",), magic=(b"PAR1\x15",)),
    "arrow": Reader(
        records.read_arrow, (".arrow", ".feather"), magic=(records.ARROW_FILE, records.ARROW_STREAM)
    ),
    "po": Reader(read_po, (".po",)),
    "tmx": Reader(read_tmx, (".tmx",), ("tmx",)),
    "tbx": Reader(read_tbx, (".tbx",), ("martif", "tbx")),
    "xliff": Reader(read_xliff, (".xliff", ".xlf"), ("xliff",)),
    "wmt": Reader(wmt.read_wmt_xml, (), ("dataset",)),
    "sgm": Reader(wmt.read_sgm, (".sgm",), ("srcset", "refset", "mteval"), has_one_language=True),
    "docx": _prose("docx", ".docx", ".docm"),
    "html": _prose("html", *WEB_PAGES),
    "markdown": _prose("markdown", ".md", ".markdown"),
    "pptx": _prose("pptx", ".pptx"),
    "pdf": _prose("pdf", ".pdf", magic=(b"%PDF-",)),
    "subtitles": _prose("subtitles", ".srt", ".vtt"),
    "usfm": _prose("usfm", ".usfm", ".sfm"),
    "prose": _prose("text"),  # only when it is asked for: plain text, with a paragraph on each line
}

_TABLES = ("tsv", "csv", "xlsx", "jsonl", "parquet", "arrow")
_ZIPPED = ("xlsx", "docx", "pptx")
_USFM = re.compile(r"\A\\id [0-9A-Z]{3}\b|^\\c \d+\s[\s\S]*^\\v \d", re.MULTILINE)
_SUBTITLES = re.compile(r"WEBVTT\b|\d+\s+[\d:,.]+ --> \d")
_PO_ENTRY = re.compile(r'^msgid ".*"\s*(?:".*"\s*)*^msg(?:str|id_plural) "', re.MULTILINE)
_JSON = re.compile(r'(?:\[\s*)?\{\s*"[^"]*"\s*:')
_TABBED_LINES_IN_A_TABLE = 0.8


def reader_for(document: Document, request: Request) -> Reader:
    name = format_of(document, request)
    if READERS[name].has_one_language and len(request.languages) > 1:
        raise UserError(
            f"{document.name} holds one language, and bitext takes two; put {{lang}} in its path "
            "where the two names differ, or give `files`"
        )
    if request.settings.score and name not in _TABLES:
        raise UserError(f"{document.name} is {name}, which has no columns; remove `score`")
    return READERS[name]


def is_archive(document: Document, request: Request) -> bool:
    head = document.head()
    named = _by_suffix(document, request)
    # With `format: docx`, docs.zip is an archive of Word files.
    is_given = request.settings.format in _ZIPPED and document.bare_name.suffix.lower() != ".zip"
    is_office = named in _ZIPPED or is_given
    return archives.is_tar(head) or (archives.is_zip(head) and not is_office)


def is_packed(head: bytes) -> bool:
    """Whether a file that begins so takes less room than its text."""
    return is_compressed(head) or archives.is_zip(head) or head.startswith(READERS["parquet"].magic)


def format_of(document: Document, request: Request) -> Format:
    if request.settings.format:
        return request.settings.format
    refuse_non_corpus(document)
    head, text = document.head(), document.opening_text(request.settings.encoding)
    if is_archive(document, request):
        refuse_other_text_format(document, "")
        raise UserError(f"{document.name} is an archive inside another; unpack the outer one")
    root = first_tag(text)
    for name, reader in READERS.items():
        if root in reader.roots or head.startswith(reader.magic):
            return name
    if (found := _by_suffix(document, request)) == "usfm" and not _USFM.search(text):
        refuse_other_text_format(document, text)  # Toolbox's files are .sfm too
    if found:
        return found
    if text.startswith("<?xml") or document.bare_name.suffix.lower() == ".xml":
        raise UserError(
            f"{document.name} is XML, but not TMX, XLIFF or a WMT test set: it begins with <{root}>"
        )
    if _JSON.match(text):
        return "jsonl"
    if _PO_ENTRY.search(text):
        return "po"
    if _USFM.search(text):
        return "usfm"
    if _SUBTITLES.match(text):
        return "subtitles"
    refuse_other_text_format(document, text)
    if len(request.languages) > 1:
        return "tsv" if request.settings.columns or "\t" in text else "text"
    return "tsv" if request.settings.columns or _has_columns(text) else "text"


def _has_columns(text: str) -> bool:
    """Plain text has a stray tab here and there."""
    tabbed = ["\t" in line.strip() for line in text.splitlines() if line.strip()]
    return sum(tabbed) >= max(2, _TABBED_LINES_IN_A_TABLE * len(tabbed))


def _by_suffix(document: Document, request: Request) -> Format | None:
    suffix = document.bare_name.suffix.lower()
    if suffix[1:] in request.languages:  # train.tab is Tabasaran, if that is what was asked for
        return None
    return next((name for name, reader in READERS.items() if suffix in reader.suffixes), None)
