"""A system's model as a folder that fairseq's own commands take."""

from pathlib import Path

from safetensors.torch import load_file

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.corpus.vocabulary import Vocabulary
from teachback.errors import UserError
from teachback.fairseq.checkpoint import write_checkpoint
from teachback.fairseq.dataset import write_dictionaries
from teachback.translation.manifest import (
    VOCABULARY,
    WEIGHTS,
    ModelManifest,
    Prompt,
    TrainedManifest,
    read_manifest,
)
from teachback.translation.standalone import SENTENCEPIECE, Format

CHECKPOINT = "model.pt"


def _write(system: Path, direction: Direction, decoding: Decoding, out: Path) -> None:
    weights, manifest = load_file(system / WEIGHTS), read_manifest(system)
    assert isinstance(manifest, TrainedManifest)
    if isinstance(manifest, ModelManifest) and manifest.tags_each_side:
        raise UserError(
            "this model's translations start with a tag, which fairseq-interactive cannot force; "
            "use --format transformers or ctranslate2"
        )
    if settings := manifest.architecture.classic_settings:
        raise UserError(
            f"fairseq has no such model; use --format ctranslate2, or train one with {settings}"
        )
    write_checkpoint(weights, manifest, direction, out / CHECKPOINT)
    write_dictionaries(Vocabulary(system / VOCABULARY), out, direction.languages)


def _usage(direction: Direction, prompt: Prompt, decoding: Decoding) -> str:
    prefix = "".join(f'"{tag}", ' for tag in prompt.source)
    return f"""\
```sh
python -c 'import sys, sentencepiece
pieces = sentencepiece.SentencePieceProcessor("{SENTENCEPIECE}")
for line in sys.stdin: print({prefix}*pieces.encode(line.strip(), out_type=str))' |
fairseq-interactive . --path {CHECKPOINT} -s {direction.source} -t {direction.target} \\
  --beam {decoding.beam_size} --lenpen {decoding.length_penalty:g} --max-len-a 2 \\
  --post-process sentencepiece
```
"""


FAIRSEQ_FORMAT = Format(_write, _usage)
