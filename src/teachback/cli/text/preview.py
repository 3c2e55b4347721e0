"""teachback preview"""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from cyclopts import Parameter

from teachback.cli.console import Console
from teachback.cli.flags import SEVERAL, Encoding, FileFormat, reading_flags
from teachback.config.languages import language_code
from teachback.config.sources import Limits, Source
from teachback.corpus.alignment.bitext import read_training_bitext
from teachback.corpus.alignment.repair import Move, summary_of
from teachback.corpus.filters.cleaner import Account
from teachback.corpus.filters.swapped_sides import SEGMENTS_TESTED, look_swapped
from teachback.corpus.normalisation import for_training
from teachback.corpus.readers.documents import Document, files_in
from teachback.corpus.readers.segments import Request, Segment
from teachback.corpus.readers.sources import SourceSide, read_source
from teachback.errors import UserError

# A file of ordinary size is read whole first, so that a refusal comes with no output.
_SEGMENTS_BEFORE_PRINTING = 100_000


def preview(
    files: Annotated[list[str], Parameter("FILE")],
    /,
    *,
    languages: Annotated[list[str], SEVERAL, Parameter("--langs", metavar="LANG")],
    member: str | None = None,
    format: FileFormat = None,
    encoding: Encoding = None,
    columns: Annotated[str | None, Parameter(metavar="en=2,ha=3")] = None,
    sheet: str | None = None,
    quoting: Annotated[bool | None, Parameter(negative="--no-quoting")] = None,
) -> None:
    """Print a source's segments as they are read, before filtering.

    The flags after --langs say how to read it, as a source's keys of the same names do.

    Args:
        files: a file or a folder, or one for each language
        member: of an archive: a name or a glob, which may hold {lang}
        columns: by name, or by number from 1
        sheet: of a workbook
        quoting: whether quotes enclose cells, or are text
    """
    console, account = Console(), Account()
    table = {"columns": _parse_columns(columns, languages), "sheet": sheet, "quoting": quoting}
    source = _source(files, languages, member=member, format=format, encoding=encoding, **table)
    with TemporaryDirectory() as scratch:
        sides = [
            SourceSide(
                _documents(file.path, own, Path(scratch)),
                Request(own, file, Path(scratch), console.note),
            )
            for own, file in source.files_for(tuple(languages)).items()
        ]
        moves: list[Move] = []
        segments = (
            read_training_bitext(sides, moves.append) if languages[1:] else read_source(sides)
        )
        first = list(islice(segments, _SEGMENTS_BEFORE_PRINTING))
        warnings = _what_would_stop_a_run(first, languages)
        if not sys.stdout.isatty():  # on a terminal they come last, where they stay in view
            while warnings:
                console.warn(warnings.pop(0))
        lines = chain(list(_lines(first, account)), _lines(segments, account))
        try:
            sys.stdout.buffer.writelines(lines)
            sys.stdout.buffer.flush()
            console.note(f"showed {account.kept:,} of {account.read:,} segments")
        finally:  # also when `head` has closed the pipe
            for reason, count in account.dropped.items():
                place = account.examples[reason][0].place
                console.note(f"skipped {count:,} {reason}, first at {place}")
            for warning in warnings:
                console.warn(warning)
            if moves:
                console.warn(f"{summary_of(moves)}. A dev or test set that slips is refused")


def _documents(name: str, languages: tuple[str, ...], scratch: Path) -> list[Document]:
    """A folder's files are named as a workspace names its copies."""
    if not (files := files_in(folder) if (folder := Path(name)).is_dir() else []):
        return [Document.from_argument(name, scratch)]
    shown = Path("-".join(languages))
    return [Document(x, (shown / x.relative_to(folder)).as_posix(), Limits()) for x in files]


def _what_would_stop_a_run(segments: list[Segment], languages: list[str]) -> list[str]:
    rows = [each.texts for each in segments[:SEGMENTS_TESTED] if not each.fault]
    if len(languages) == 2 and look_swapped(rows, languages):
        return ["the sides look the wrong way round; swap the files, or use --columns"]
    return []


def _lines(segments: Iterable[Segment], account: Account) -> Iterator[bytes]:
    for segment in segments:
        if segment.fault:
            account.drop(segment, segment.fault)
        else:
            account.kept += 1
            yield "\t".join(map(for_training, segment.texts)).encode() + b"\n"


def _source(files: list[str], languages: list[str], **reading: Any) -> Source:
    if len(files) not in (1, len(languages)) or not len(set(languages)) == len(languages) <= 2:
        raise UserError("give one or two different --langs, and one file or one file for each")
    where = (
        {"files": dict(zip(languages, files, strict=False))}
        if len(files) > 1
        else {"path": files[0]}
    )
    try:
        for language in languages:
            language_code(language)
    except ValueError as error:
        raise UserError(f"--langs: {error}") from None
    return reading_flags(Source, **where, **reading)


def _parse_columns(text: str | None, languages: list[str]) -> dict[str, str | int] | None:
    if text is None:
        return None
    parts = [part.partition("=") for part in text.split(",")]
    given = {language.strip(): column.strip() for language, _, column in parts}
    if set(given) != set(languages) or len(given) < len(parts):
        example = ",".join(f"{each}={number}" for number, each in enumerate(languages, 1))
        raise UserError(f"--columns: give one for each language, as in {example}")
    return {each: int(column) if column.isdecimal() else column for each, column in given.items()}
