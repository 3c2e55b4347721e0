"""Writes a system as a folder for other tools, with a page on how to use it."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.errors import UserError
from teachback.translation.manifest import (
    CTRANSLATE2,
    MEMBERS,
    VOCABULARY,
    CombinationManifest,
    ImportedManifest,
    LlmManifest,
    ModelManifest,
    PretrainedManifest,
    Prompt,
    RescoringManifest,
    TrainedManifest,
    read_manifest,
    require_no_api,
)

SENTENCEPIECE = "sentencepiece.model"


@dataclass(frozen=True)
class Format:
    write: Callable[[Path, Direction, Decoding, Path], None]  # from a system's folder, into another
    usage: Callable[[Direction, Prompt, Decoding], str]


def write_standalone(
    system: Path, direction: Direction, form: Format, out: Path, decoding: Decoding | None = None
) -> None:
    """The other tool is told the beam size and length penalty that the system was scored with."""
    decoding = decoding or Decoding()
    require_no_api(system)
    manifest = read_manifest(system)
    if isinstance(manifest, ImportedManifest | PretrainedManifest | LlmManifest):
        raise UserError("this system came from outside; use the files that it came from")
    if isinstance(manifest, RescoringManifest):
        raise UserError("only teachback can rescore; add --system student for the model alone")
    if isinstance(manifest, ModelManifest):
        decoding = manifest.own_decoding(decoding)
    out.mkdir(exist_ok=True)
    form.write(system, direction, decoding, out)
    shutil.copyfile(system / VOCABULARY, out / SENTENCEPIECE)
    if isinstance(manifest, CombinationManifest):
        for member in MEMBERS:
            write_standalone(system / member, direction, form, out / member, decoding)
    page = f"# {direction}\n\n{_usage(manifest, direction, form, decoding)}"
    (out / "README.md").write_text(page, encoding="utf-8")


def _usage(
    manifest: TrainedManifest, direction: Direction, form: Format, decoding: Decoding
) -> str:
    if isinstance(manifest, CombinationManifest):
        return (
            "This is three models. Those in `first/` and `second/` each translate a sentence x, "
            "as y1 and y2. The one here writes the translation from the pieces "
            f"`{'<SRC> x ' if manifest.with_source else ''}<HYP> y1 <HYP> y2`, "
            f"each sentence encoded with this folder's `{SENTENCEPIECE}`.\n"
        )
    return (
        f"Give it single sentences in Unicode NFC, of up to {manifest.max_sentence_tokens} pieces. "
        f"In this folder:\n\n{form.usage(direction, manifest.prompt(direction), decoding)}"
    )


def _copy_ctranslate2(system: Path, direction: Direction, decoding: Decoding, out: Path) -> None:
    for path in (system / CTRANSLATE2).iterdir():
        shutil.copyfile(path, out / path.name)


def _ctranslate2_usage(direction: Direction, prompt: Prompt, decoding: Decoding) -> str:
    prefix = f"{prompt.source} + " if prompt.source else ""
    start = f"[{prompt.target}] * len(sources), " if prompt.target else ""
    search = f"beam_size={decoding.beam_size}, length_penalty={decoding.length_penalty:g}"
    return f"""\
```python
import sys
import ctranslate2
import sentencepiece
import sentencex

pieces = sentencepiece.SentencePieceProcessor("{SENTENCEPIECE}")
translator = ctranslate2.Translator(".")
for line in sys.stdin:
    sources = []
    for sentence in sentencex.segment("{direction.source}", line.strip()):
        encoded = pieces.encode(sentence.strip(), out_type=str)
        # A sentence that is too long for the model goes in parts.
        sources += [{prefix}encoded[n : n + 250] for n in range(0, len(encoded), 250)]
    # Left to its defaults, CTranslate2 stops every translation at 256 pieces.
    results = translator.translate_batch(sources, {start}{search}, max_decoding_length=1024)
    print(" ".join(pieces.decode(each.hypotheses[0]) for each in results))
```
"""


CTRANSLATE2_FORMAT = Format(_copy_ctranslate2, _ctranslate2_usage)
