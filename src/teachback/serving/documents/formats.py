"""The formats that `translate` takes, by suffix. Each is imported only when it is needed."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from teachback.errors import UserError
from teachback.serving.documents.document import Document

_FORMATS = {
    ".txt": "plain:translate_plain",
    ".srt": "subtitles:translate_subtitles",
    ".vtt": "subtitles:translate_subtitles",
    ".po": "po:translate_po",
    ".pot": "po:translate_po",
    ".xliff": "xliff:translate_xliff",
    ".xlf": "xliff:translate_xliff",
    ".docx": "word:translate_docx",
    ".xlsx": "spreadsheet:translate_xlsx",
    ".csv": "spreadsheet:translate_csv",
    ".tsv": "spreadsheet:translate_csv",
}


def format_of(path: Path, language: str) -> Callable[[Document, Path], None]:
    """A file with no suffix, or with its language for one, is plain text."""
    suffix = ".txt" if path.suffix in ("", f".{language}") else path.suffix.lower()
    if suffix not in _FORMATS:
        raise UserError(
            f"{path}: {suffix} files cannot be translated; save it as one of "
            f"{' '.join(_FORMATS)}, or if it is plain text give it on standard input"
        )
    found: Callable[[Document, Path], None] = resolve_name(f"{__package__}.{_FORMATS[suffix]}")
    return found


def translated_name(path: Path, source: str, target: str) -> str:
    """talk.srt and talk.en.srt become talk.ha.srt, and news.en becomes news.ha."""
    if path.suffix == f".{source}":
        return f"{path.stem}.{target}"
    suffix = ".po" if path.suffix.lower() == ".pot" else path.suffix
    return f"{path.stem.removesuffix(f'.{source}')}.{target}{suffix}"
