"""teachback score"""

import json
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from cyclopts import Parameter

from teachback.cli.console import Console
from teachback.cli.flags import Encoding, FileFormat, Json, reading_flags
from teachback.config.sources import Reading
from teachback.corpus.normalisation import on_one_line
from teachback.corpus.readers.columns import UnclearColumnsError
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.formats import format_of, is_archive
from teachback.corpus.readers.segments import HEADING, Request
from teachback.corpus.readers.sources import SourceSide, read_source, require_same_length
from teachback.errors import UserError
from teachback.evaluation import metrics
from teachback.evaluation.any_translations import Lines, language_named, score_systems
from teachback.evaluation.significance import RESAMPLES
from teachback.evaluation.tables import aligned


def score(
    hypotheses: Annotated[list[str], Parameter("HYP")],
    /,
    *,
    references: Annotated[list[str], Parameter("--ref", metavar="REF")],
    language: Annotated[str, Parameter("--lang", metavar="LANG")],
    as_json: Json = False,
    format: FileFormat = None,
    encoding: Encoding = None,
    column: str | None = None,
) -> None:
    """Score translations with BLEU, chrF and chrF++, and compare them.

    --format, --encoding and --column say how to read the references, as in `preview`.

    Args:
        references: repeat it for several references
        language: the language of the files
        column: of a table: by name, or by number from 1
    """
    language, console = language_named(language, "--lang"), Console()
    columns = {language: int(column) if column.isdecimal() else column} if column else None
    settings = reading_flags(Reading, format=format, encoding=encoding, columns=columns)
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        request = Request((language,), settings, scratch, console.note)
        given = [
            (x, y) for x in references for y in _read(Document.from_argument(x, scratch), request)
        ]
        request = Request((language,), Reading(), scratch, console.note)
        systems = [(name, _hypotheses(name, request)) for name in hypotheses]
    for system in systems:
        require_same_length([(name, len(lines)) for name, lines in [system, *dict(given).items()]])

    every = [lines for _, lines in given]
    results = score_systems([lines for _, lines in systems], every, language)
    if skipped := results[0]["skipped"]:
        has_reference = list(map(any, zip(*every, strict=True)))
        console.note(
            f"skipped {skipped:,} of {len(has_reference):,} lines, whose reference is blank or "
            f"missing, first at line {has_reference.index(False) + 1}"
        )
    if as_json:
        files = zip(hypotheses, results, strict=True)
        print(json.dumps([{"file": file, **scores} for file, scores in files], indent=1))
    else:
        _print_tables(hypotheses, results)


def _print_tables(files: list[str], results: list[metrics.Scores]) -> None:
    by_file = list(zip(files, results, strict=True))
    columns = {name: label for name, label in metrics.COLUMNS.items() if name in results[0]}
    rows = [[file, *(f"{scores[name]:.2f}" for name in columns)] for file, scores in by_file]
    print(aligned([["file", *columns.values()], *rows]), end="\n\n")
    for name, label in metrics.METRICS.items():
        print(label, results[0][f"{name}_signature"])

    def cell(scores: metrics.Scores, name: str) -> str:
        p_value = f" p={scores[f'{name}_p']:.3f}" if f"{name}_p" in scores else ""
        return f"±{scores[f'{name}_ci']:.2f}{p_value}"

    against = f", and p-values against {files[0]}" if len(files) > 1 else ""
    print(f"\n95% intervals{against}, from {RESAMPLES:,} resamples:")
    rows = [[file, *(cell(scores, x) for x in metrics.METRICS)] for file, scores in by_file]
    print(aligned([["file", *metrics.METRICS.values()], *rows], left=len(rows[0])))


def _read(document: Document, request: Request) -> list[Lines]:
    """The lines of each translator. A segment that could not be read is blank."""
    (language,) = request.languages
    try:
        rows = [
            [""] if x.fault else [*x.texts, *(x.alternatives or {}).get(language, ())]
            for x in read_source([SourceSide([document], request)])
            if x.fault != HEADING
        ]
    except UnclearColumnsError as error:
        raise UserError(
            f"{error.finding} It is read as a table: pick a reference's column with --column, "
            "by name or by number, or give plain text"
        ) from None
    return [list(map(on_one_line, lines)) for lines in zip_longest(*rows, fillvalue="")]


def _hypotheses(name: str, request: Request) -> Lines:
    """Plain text is taken as it is: a system may well write nothing, or a marker."""
    document = Document.from_argument(name, request.scratch)
    found = None if is_archive(document, request) else format_of(document, request)
    if found == "wmt":
        raise UserError(f"{name} is a WMT test set; give a system's translations as plain text")
    if found == "text":
        return list(map(on_one_line, document.lines()))
    return _read(document, request)[0]
