"""The formats that `translate` takes, by suffix. Each is imported only when it is needed."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from teachback.errors import UserError
from teachback.formats.original import Original
from teachback.formats.pieces import Contents
from teachback.formats.plain import format_by_content, head_of

_READERS = {
    ".txt": "plain:read_plain",
    ".srt": "subtitles:read_subtitles",
    ".vtt": "subtitles:read_subtitles",
    ".po": "po:read_po",
    ".pot": "po:read_po",
    ".xliff": "xliff:read_xliff",
    ".xlf": "xliff:read_xliff",
    ".html": "html:read_page",
    ".htm": "html:read_page",
    ".xhtml": "html:read_page",
    ".usfm": "usfm:read_usfm",
    ".sfm": "usfm:read_usfm",
    ".docx": "word:read_docx",
    ".xlsx": "workbook:read_xlsx",
    ".csv": "delimited:read_delimited",
    ".tsv": "delimited:read_delimited",
}


def reader_of(original: Original) -> Callable[[Original], Contents]:
    """A file with no suffix, or with its language for one, is plain text."""
    path = original.path
    original.require_modest(path.stat().st_size)
    is_plain = path.suffix in ("", f".{original.direction.source}")
    if (suffix := ".txt" if is_plain else path.suffix.lower()) not in _READERS:
        kind = format_by_content(head_of(path), original.encoding)
        raise UserError(
            f"{path}{f' is {kind}' if kind else ''}: {suffix} files cannot be translated; "
            f"save {'its text' if kind else 'it'} as one of {' '.join(_READERS)}"
        )
    found: Callable[[Original], Contents] = resolve_name(f"{__package__}.{_READERS[suffix]}")
    return found


def translated_name(path: Path, source: str, target: str) -> str:
    """talk.srt and talk.en.srt become talk.ha.srt, and news.en becomes news.ha."""
    if path.suffix == f".{source}":
        return f"{path.stem}.{target}"
    suffix = ".po" if path.suffix.lower() == ".pot" else path.suffix
    return f"{path.stem.removesuffix(f'.{source}')}.{target}{suffix}"
