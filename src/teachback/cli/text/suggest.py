"""teachback suggest"""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import openpyxl
from cyclopts import Parameter, validators
from openpyxl.styles import Alignment, Font

from teachback.cli.console import Console
from teachback.cli.flags import EITHER, FROM, TO, Encoding, FileFormat, reading_flags
from teachback.cli.trials import planned_graph
from teachback.config.languages import Direction, choose_direction
from teachback.config.sources import Reading
from teachback.corpus.folder import read_column
from teachback.corpus.readers.documents import Document, files_in
from teachback.corpus.scripts import count_words
from teachback.corpus.suggestions import most_useful_first, within_words
from teachback.errors import UserError
from teachback.files import creating
from teachback.pipeline.pool import Pool, PoolLine
from teachback.pipeline.workspace.plan import make_plan
from teachback.serving.review_sheet import set_text

_Amount = Annotated[int | None, EITHER, Parameter(metavar="N", validator=validators.Number(gt=0))]
_WIDTHS = {"A": 64, "B": 64, "C": 40}


def suggest(
    paths: Annotated[list[Path], Parameter("POOL")],
    /,
    *,
    source: Annotated[str, FROM],
    target: Annotated[str | None, TO] = None,
    words: _Amount = None,
    lines: _Amount = None,
    out: Annotated[Path | None, Parameter(["--out", "-o"], metavar="FILE")] = None,
    format: FileFormat = None,
    encoding: Encoding = None,
) -> None:
    """Write a sheet of the sentences that are most worth translating next.

    Args:
        paths: files or folders of text like that which you will translate
        source: the pool's language
        target: needed if that language is in several pairs
        words: choose up to this many words
        lines: choose this many lines
        out: the sheet (default: to-translate-FROM-TO.xlsx)
    """
    if not (words or lines):
        raise UserError("say how much will be translated, with --words N or --lines N")
    reading, console = reading_flags(Reading, format=format, encoding=encoding), Console()
    config, graph = planned_graph()
    # A pair that is trained one way also gains from sentences that were translated the other.
    pairs = [pair for pair, own in config.data.pairs.items() if target or not own.helper]
    both_ways = [direction for pair in pairs for direction in pair.directions]
    direction = choose_direction(both_ways, source, target)
    if (out := out or Path(f"to-translate-{direction}.xlsx")).suffix.lower() != ".xlsx":
        raise UserError(f"--out: the sheet is a workbook; name it {out.stem}.xlsx")

    pool = Pool(graph, direction)
    with creating(out) as sheet, TemporaryDirectory() as scratch:
        documents = [Document.from_argument(str(x), Path(scratch)) for x in _files(paths)]
        if not set(pool.stages).issubset(make_plan(config, graph, console).current):
            raise UserError(
                "the bitext has not been prepared as it now stands, so a sheet might repeat it; "
                "run `teachback run --until prepare` first"
            )
        candidates, account = pool.read(documents, reading, Path(scratch), console)
        if not (texts := [each.text for each in candidates]):
            raise UserError(f"the pool has nothing to suggest: {account}")
        sampled = f", and chose among a sample of {len(texts):,}" * (len(texts) < account.kept)
        console.note(f"pool: {account}{sampled}")
        order = most_useful_first(texts, read_column(pool.bitext.out, direction.source))
        positions = within_words(order, texts, words) if words else islice(order, lines)
        if not (chosen := [candidates[each] for each in positions]):
            raise UserError(f"--words: the first line to suggest has more than {words}; raise it")
        _write_sheet(chosen, direction, sheet)

    if len(chosen) == len(candidates):
        console.warn("that is the whole pool; with more text, there would be a choice")
    total, pair = sum(count_words(each.text) for each in chosen), pool.bitext.out.name
    print(f"Wrote {len(chosen):,} lines of {total:,} words to {out}, the most useful first.")
    print(f"Fill in its {direction.target} column, and add the file to data.pairs.{pair}.train.")


def _files(paths: Sequence[Path]) -> list[Path]:
    files = [file for path in paths for file in (files_in(path) if path.is_dir() else [path])]
    if not files:
        raise UserError(f"{paths[0]} has no files of text")
    return files


def _write_sheet(lines: Sequence[PoolLine], direction: Direction, out: Path) -> None:
    """Its headings make it a training source as it stands."""
    sheet = (workbook := openpyxl.Workbook()).active
    sheet.title, sheet.freeze_panes = "to translate", "A2"
    sheet.append([*direction.languages, "place"])
    for cell in sheet[1]:
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = _WIDTHS[cell.column_letter]
    wrapped = Alignment(wrap_text=True, vertical="top")
    for row, line in enumerate(lines, 2):
        set_text(sheet.cell(row, 1), line.text)
        sheet.cell(row, 2).number_format = "@"  # or "- Yes" would be taken for a formula
        set_text(sheet.cell(row, 3), line.place)
        for column in (1, 2, 3):
            sheet.cell(row, column).alignment = wrapped
    workbook.save(out)
