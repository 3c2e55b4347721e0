"""Writes a system as a folder for other tools, with a page on how to use it."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from teachback.config.languages import Direction
from teachback.corpus.vocabulary import language_piece
from teachback.errors import UserError
from teachback.translation.manifest import (
    CTRANSLATE2,
    MEMBERS,
    VOCABULARY,
    CombinationManifest,
    ImportedManifest,
    PretrainedManifest,
    TrainedManifest,
    read_manifest,
)

SENTENCEPIECE = "sentencepiece.model"


@dataclass(frozen=True)
class Format:
    write: Callable[[Path, Direction, Path], None]  # from a system's folder, into another
    usage: Callable[[Direction, list[str]], str]  # given the pieces that start every input


def write_standalone(system: Path, direction: Direction, form: Format, out: Path) -> None:
    manifest = read_manifest(system)
    if isinstance(manifest, ImportedManifest | PretrainedManifest):
        raise UserError(f"{system} came from outside; use the files that it came from")
    out.mkdir(exist_ok=True)
    form.write(system, direction, out)
    shutil.copyfile(system / VOCABULARY, out / SENTENCEPIECE)
    if isinstance(manifest, CombinationManifest):
        for member in MEMBERS:
            write_standalone(system / member, direction, form, out / member)
    page = f"# {direction}\n\n{_usage(manifest, direction, form)}"
    (out / "README.md").write_text(page, encoding="utf-8")


def _usage(manifest: TrainedManifest, direction: Direction, form: Format) -> str:
    if isinstance(manifest, CombinationManifest):
        return (
            "This is three models. Those in `first/` and `second/` each translate a sentence x, "
            "as y1 and y2. The one here writes the translation from the pieces "
            f"`{'<SRC> x ' if manifest.with_source else ''}<HYP> y1 <HYP> y2`, "
            f"each sentence encoded with this folder's `{SENTENCEPIECE}`.\n"
        )
    tags = [language_piece(direction.target)] if manifest.language_tags else []
    return (
        f"Give it single sentences in Unicode NFC, of up to {manifest.max_sentence_tokens} pieces. "
        f"In this folder:\n\n{form.usage(direction, tags)}"
    )


def _copy_ctranslate2(system: Path, _: Direction, out: Path) -> None:
    for path in (system / CTRANSLATE2).iterdir():
        shutil.copyfile(path, out / path.name)


def _ctranslate2_usage(_: Direction, tags: list[str]) -> str:
    prefix = f"{tags} + " if tags else ""
    return f"""\
```python
import sys
import ctranslate2
import sentencepiece

pieces = sentencepiece.SentencePieceProcessor("{SENTENCEPIECE}")
sources = [{prefix}pieces.encode(line.strip(), out_type=str) for line in sys.stdin]
for result in ctranslate2.Translator(".").translate_batch(sources, beam_size=5):
    print(pieces.decode(result.hypotheses[0]))
```
"""


CTRANSLATE2_FORMAT = Format(_copy_ctranslate2, _ctranslate2_usage)
