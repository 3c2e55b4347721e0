"""The formats that `translate` takes, by suffix. Each is imported only when it is needed."""

import os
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
    ".md": "markdown:read_markdown",
    ".markdown": "markdown:read_markdown",
    ".json": "app_json:read_json",
    ".arb": "app_json:read_json",
    ".xml": "android:read_android",
    ".usfm": "usfm:read_usfm",
    ".sfm": "usfm:read_usfm",
    ".docx": "word:read_docx",
    ".pptx": "powerpoint:read_pptx",
    ".xlsx": "workbook:read_xlsx",
    ".csv": "delimited:read_delimited",
    ".tsv": "delimited:read_delimited",
}
SUFFIXES = tuple(_READERS)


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
    """talk.srt and talk.en.srt become talk.ha.srt, news.en news.ha, and en.json ha.json."""
    if path.stem == source or (path.suffix == ".arb" and path.stem.endswith(f"_{source}")):
        return path.stem.removesuffix(source) + target + path.suffix.replace(".pot", ".po")
    if path.suffix == f".{source}":
        return f"{path.stem}.{target}"
    suffix = ".po" if path.suffix.lower() == ".pot" else path.suffix
    return f"{path.stem.removesuffix(f'.{source}')}.{target}{suffix}"


def translated_path(path: Path, source: str, target: str) -> Path:
    """Beside it, except for Android's strings: a second set in values/ would break the build."""
    folder = path.resolve().parent
    if path.suffix == ".xml" and folder.name in ("values", f"values-{source}"):
        qualifier = target if len(target) == 2 else "+".join(["b", *target.split("_")])
        return Path(os.path.relpath(folder.with_name(f"values-{qualifier}") / path.name))
    return path.with_name(translated_name(path, source, target))
