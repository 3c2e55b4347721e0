"""teachback translate"""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, cast

from teachback.api import Translator
from teachback.cli.console import Console
from teachback.config.languages import Direction, choose_direction
from teachback.config.trials import BASE
from teachback.corpus.readers.decoding import decode_lines
from teachback.corpus.sampling import batched
from teachback.errors import UserError
from teachback.files import replacing
from teachback.serving.documents.document import (
    Document,
    Review,
    encoding_explained,
    require_decoded,
)
from teachback.serving.documents.formats import format_of, translated_name
from teachback.serving.documents.plain import HEAD_BYTES, require_plain
from teachback.translation.beam_search import at_nearest_precision
from teachback.translation.manifest import WEIGHTS
from teachback.translation.text.translator import Translation, load_translator

_LINES_AT_ONCE = 1000
_STANDARD_INPUT = "standard input"


def translate(
    files: list[Path],
    output: Path | None,
    sheet_for_review: Path | None,
    split: bool,
    encoding: str | None,
    column: str | None,
    sheet: str | None,
    **choice: Any,
) -> None:
    if sheet_for_review and sheet_for_review.suffix.lower() != ".xlsx":
        raise UserError(f"--review writes an Excel workbook; name it {sheet_for_review.stem}.xlsx")
    if missing := [each for each in files if not each.is_file()]:
        raise UserError(f"{missing[0]} is not a file")
    direction, review = (_exported if choice["model"] else _in_workspace)(split, **choice)
    formats = [format_of(each, direction.source) for each in files]
    outputs = _outputs(files, output, direction)
    _require_new([each for each in (*outputs, sheet_for_review) if each], files)

    translated: list[tuple[str, Translation]] = []
    flags = Counter[str]()
    if not files:
        for number, each in enumerate(_translate_stream(review, encoding, output), 1):
            flags.update(each.flags)
            if sheet_for_review:
                translated.append((f"line {number}", each))
    for path, write, out in zip(files, formats, outputs, strict=False):
        document = Document(path, direction, review, Console(path.name), encoding, column, sheet)
        document.require_modest(path.stat().st_size)
        with replacing(out) as partial_file:
            write(document, partial_file)
        print(f"Wrote {out}. Lines translated: {len(document.translated):,}.", flush=True)
        translated += document.translated
        flags.update(flag for _, each in document.translated for flag in each.flags)

    if flags:
        counts = ", ".join(f"{flag} {count:,}" for flag, count in flags.most_common())
        hint = "" if sheet_for_review else " --review SHEET.xlsx lists them."
        Console().note(f"Lines flagged: {counts}.{hint}")
    if sheet_for_review:
        from teachback.serving.review_sheet import write_review_sheet

        with replacing(sheet_for_review) as partial_file:
            write_review_sheet(translated, direction, partial_file)
        Console().note(f"Wrote {sheet_for_review}, with the least sure lines first.")


def _exported(
    split: bool, model: str, source: str | None, target: str | None, **others: Any
) -> tuple[Direction, Review]:
    if others["variant"] != BASE or others["seed"] is not None:
        raise UserError("--model names one system already; leave out --variant and --seed")
    translator = Translator(model, split_sentences=split)
    direction = choose_direction(list(map(Direction, translator.directions)), source, target)
    return direction, partial(translator.review, source=direction.source, target=direction.target)


def _in_workspace(split: bool, **choice: Any) -> tuple[Direction, Review]:
    from teachback.cli.systems.choosing import Choice, system_folder
    from teachback.config.loading import load_config
    from teachback.history.archive import Archive

    runtime = load_config().runtime
    with system_folder(Choice(**choice), Archive(), leave_out=(WEIGHTS,)) as found:
        if found.chosen:
            Console().note(f"Translating with {found.chosen.describe([found.direction])}.")
        decoding = at_nearest_precision(found.decoding, found.decoding.precision, runtime)
        translator = load_translator(found.path, decoding, runtime, split)
    return found.direction, partial(translator.review, direction=found.direction)


def _outputs(files: Sequence[Path], output: Path | None, direction: Direction) -> list[Path]:
    """`output` is a folder if there are several files, or if it is one already."""
    if output and (not files or (len(files) == 1 and not output.is_dir())):
        return [output]
    if output and output.is_file():
        raise UserError(f"{output} is a file; for several files, give --output a folder")
    return [(output or x.parent) / translated_name(x, *direction.languages) for x in files]


def _require_new(outputs: Sequence[Path], files: Sequence[Path]) -> None:
    """An earlier translation may have been corrected since, so nothing is ever replaced."""
    for path in outputs:
        if path.exists():
            what = "is an input" if any(map(path.samefile, files)) else "already exists"
            raise UserError(f"{path} {what}, and is not overwritten; choose another name")
    for path, count in Counter(each.resolve() for each in outputs).items():
        if count > 1:
            raise UserError(f"{count} files would be written to {path}; translate them separately")


def _translate_stream(
    review: Review, encoding: str | None, output: Path | None
) -> Iterator[Translation]:
    """Writes as it reads, so that it holds little however long the input is."""
    stream = cast(BufferedReader, sys.stdin.buffer)
    if not (head := stream.peek(HEAD_BYTES)[:HEAD_BYTES]) and not output:
        return
    require_plain(head, _STANDARD_INPUT)
    console = Console(bars=bool(output) or not sys.stdout.isatty())
    with ExitStack() as stack, encoding_explained():
        out: IO[bytes] = sys.stdout.buffer
        if output:
            out = stack.enter_context(stack.enter_context(replacing(output)).open("wb"))
        advance = stack.enter_context(console.progress(0, "lines"))
        lines = decode_lines(stream, _STANDARD_INPUT, encoding)
        for batch in batched(lines, 1 if stream.isatty() else _LINES_AT_ONCE):
            require_decoded("".join(batch), _STANDARD_INPUT, encoding)
            translations = review(batch)
            out.writelines(f"{each.text}\n".encode() for each in translations)
            out.flush()
            advance(0 if stream.isatty() else len(batch))
            yield from translations
