"""teachback translate"""

import os
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import IO, Annotated, cast

from cyclopts import Parameter

from teachback.api import Files, Translator, load_glossaries, load_memories
from teachback.cli.console import Console
from teachback.cli.flags import (
    EITHER,
    FROM,
    TO,
    Encoding,
    GlossaryFiles,
    MemoryFiles,
    NoSplit,
    Seed,
    SystemFlags,
    TableRow,
    Variant,
)
from teachback.config.languages import Direction, choose_direction
from teachback.config.trials import BASE
from teachback.corpus.readers.charsets import decode_lines
from teachback.corpus.samples import batched
from teachback.errors import UserError
from teachback.files import creating
from teachback.formats.original import Original, advising_the_encoding_flag
from teachback.formats.pieces import Left
from teachback.formats.plain import HEAD_BYTES, require_plain
from teachback.formats.suffixes import reader_of, translated_name, translated_path
from teachback.serving.passages import BEYOND_THE_MODEL, Review, translate_contents, usable
from teachback.translation.beam_search import at_nearest_precision
from teachback.translation.manifest import WEIGHTS
from teachback.translation.package import Package
from teachback.translation.text.translator import Translation, load_translator

_LINES_AT_ONCE = 1000
_STANDARD_INPUT = "standard input"

_Lines = Iterable[tuple[str, Translation]]  # with their places


def translate(
    *files: Annotated[Path, Parameter("FILE")],
    source: Annotated[str | None, FROM] = None,
    target: Annotated[str | None, TO] = None,
    system: Annotated[TableRow, EITHER] = "final",
    model: Annotated[str | None, EITHER, Parameter(metavar="FOLDER")] = None,
    variant: Variant = BASE,
    seed: Seed = None,
    glossary: GlossaryFiles = None,
    memory: MemoryFiles = None,
    output: Path | None = None,
    sheet_for_review: Annotated[Path | None, Parameter("--review", metavar="SHEET.xlsx")] = None,
    column: str | None = None,
    sheet: str | None = None,
    encoding: Encoding = None,
    no_split: NoSplit = False,
) -> None:
    """Translate documents, or standard input line for line.

    Args:
        files: plain text, .docx, .pptx, .xlsx, CSV, TSV, HTML, Markdown, SRT, WebVTT, USFM, PO,
            XLIFF, an app's JSON, or Android's strings
        model: an export; it needs no workspace
        output: a new file, or a folder for several (default: NAME.LANG.SUFFIX beside each)
        sheet_for_review: also list every line with its confidence and flags, doubtful ones first
        column: of a spreadsheet: its heading, or its letter
        sheet: of a workbook that has several
    """
    if sheet_for_review and sheet_for_review.suffix.lower() != ".xlsx":
        raise UserError(f"--review writes an Excel workbook; name it {sheet_for_review.stem}.xlsx")
    if missing := [each for each in files if not each.is_file()]:
        raise UserError(f"{missing[0]} is not a file")
    choice, split = SystemFlags(system, variant, seed, model, source, target), not no_split
    load = partial(_exported, model) if model else _in_workspace
    direction, review = load(choice, split, glossary, memory, near_matches=bool(sheet_for_review))
    originals = [Original(each, direction, encoding, column, sheet) for each in files]
    for each in originals:  # so that a refusal comes before any work
        reader_of(each)
    outputs = _outputs(files, output, direction)
    _require_new([each for each in (*outputs, sheet_for_review) if each], files)
    lines = (
        _translate_files(originals, outputs, review)
        if files
        else _translate_stream(review, encoding, output)
    )
    if not sheet_for_review:
        _note_flags(lines, " --review SHEET.xlsx lists them.")
        return
    from teachback.serving.review_sheet import write_review_sheet

    with creating(sheet_for_review) as partial_file:
        _note_flags(translated := list(lines), "")
        write_review_sheet(translated, direction, partial_file)
    Console().note(f"Wrote {sheet_for_review}, with the lines that most need checking first.")


def _exported(
    model: str, choice: SystemFlags, split: bool, glossary: Files, memory: Files, near_matches: bool
) -> tuple[Direction, Review]:
    direction = choose_direction(Package.read(Path(model)).systems, choice.source, choice.target)
    source, target = direction.languages
    translator = Translator(
        model, split_sentences=split, glossary=glossary, memory=memory, source=source, target=target
    )
    return direction, partial(translator.review, near_matches=near_matches)


def _in_workspace(
    choice: SystemFlags, split: bool, glossary: Files, memory: Files, near_matches: bool
) -> tuple[Direction, Review]:
    from teachback.cli.systems.system_choice import system_folder
    from teachback.config.params import load_config
    from teachback.history.archive import Archive

    runtime = load_config().runtime
    with system_folder(choice, archive := Archive(), leave_out=(WEIGHTS,)) as found:
        direction = found.direction
        if found.chosen:
            Console().note(f"Translating with {found.chosen.describe([direction])}.")
            found.chosen.copy_glossary(archive, found.path)
        decoding = at_nearest_precision(found.decoding, found.decoding.precision, runtime)
        glossaries = load_glossaries(found.path, glossary, [direction])
        translator = load_translator(found.path, decoding, runtime, split, glossaries)
    translator = translator.with_memories(load_memories(memory, [direction], {}))
    return direction, partial(translator.review, direction=direction, near_matches=near_matches)


def _outputs(files: Sequence[Path], output: Path | None, direction: Direction) -> list[Path]:
    """`output` is a folder if there are several files, or if it is one already."""
    if output and (not files or (len(files) == 1 and not output.is_dir())):
        return [output]
    if output and output.is_file():
        raise UserError(f"{output} is a file; for several files, give --output a folder")
    if output:
        return [output / translated_name(x, *direction.languages) for x in files]
    return [translated_path(x, *direction.languages) for x in files]


def _require_new(outputs: Sequence[Path], files: Sequence[Path]) -> None:
    """An earlier translation may have been corrected since, so nothing is ever replaced."""
    for path in outputs:
        if os.path.lexists(path):
            is_input = path.exists() and any(map(path.samefile, files))
            what = "is an input" if is_input else "already exists"
            raise UserError(f"{path} {what}, and is not overwritten; choose another name")
    for path, count in Counter(each.resolve() for each in outputs).items():
        if count > 1:
            raise UserError(f"{count} files would be written to {path}; translate them separately")


def _translate_files(originals: list[Original], outputs: list[Path], review: Review) -> _Lines:
    for original, out in zip(originals, outputs, strict=True):
        console = Console(original.path.name)
        with creating(out) as partial_file:
            contents = reader_of(original)(original)
            tally = translate_contents(contents, review, console)
            partial_file.write_bytes(contents.saved())
        print(
            f"Wrote {out}. Passages translated: {tally.translated:,}; "
            f"already translated: {tally.already_translated:,}; left: {len(tally.left):,}.",
            flush=True,
        )
        _warn_of(tally.left, console)
        yield from ((f"{original.path.name}, {place}", each) for place, each in tally.lines)


def _translate_stream(review: Review, encoding: str | None, output: Path | None) -> _Lines:
    """Writes as it reads, so that it holds little however long the input is."""
    stream = cast(BufferedReader, sys.stdin.buffer)
    if not (head := stream.peek(HEAD_BYTES)) and not output:
        return
    require_plain(head, _STANDARD_INPUT, encoding)
    console, left = Console(bars=bool(output) or not sys.stdout.isatty()), []
    with ExitStack() as stack:
        out: IO[bytes] = sys.stdout.buffer
        if output:
            out = stack.enter_context(stack.enter_context(creating(output)).open("wb"))
        advance = stack.enter_context(console.progress(0, "lines"))
        for batch in batched(_numbered(stream, encoding), 1 if stream.isatty() else _LINES_AT_ONCE):
            numbers, lines = zip(*batch, strict=True)
            if numbers[0] == 1:  # a pipe may have held only a few bytes at first
                require_plain("\n".join(lines).encode(errors="replace"), _STANDARD_INPUT)
            translations = review(lines)
            out.writelines(f"{each.text}\n".encode() for each in translations)
            out.flush()
            advance(0 if stream.isatty() else len(batch))
            for number, each in zip(numbers, translations, strict=True):
                yield f"line {number}", each
                if usable(each) is None:
                    left.append(Left("", f"line {number}", BEYOND_THE_MODEL))
    _warn_of(left, console)


def _numbered(stream: BufferedReader, encoding: str | None) -> Iterator[tuple[int, str]]:
    with advising_the_encoding_flag():
        yield from enumerate(decode_lines(stream, _STANDARD_INPUT, declared=encoding), 1)


def _warn_of(left: Iterable[Left], console: Console) -> None:
    places = defaultdict(list)
    for each in left:
        places[each.reason].append(each.place)
    for reason, own in places.items():
        console.warn(f"left {len(own):,} untranslated ({reason}): {'; '.join(dict.fromkeys(own))}")


def _note_flags(lines: _Lines, hint: str) -> None:
    flags, approved = Counter[str](), 0
    for _, each in lines:
        flags.update(each.flags)
        approved += each.is_approved
    if approved:
        Console().note(f"Lines approved in the memory: {approved:,}.")
    if flags:
        counts = ", ".join(f"{flag} {count:,}" for flag, count in flags.most_common())
        Console().note(f"Lines flagged: {counts}.{hint}")
