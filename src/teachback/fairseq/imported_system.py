"""Makes a system folder of a fairseq Transformer. It computes what the original did."""

import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.models import Architecture, Training
from teachback.corpus.vocabulary import SPECIAL_PIECES, Vocabulary
from teachback.errors import UserError
from teachback.fairseq.architecture import from_options, obstacles
from teachback.fairseq.checkpoint import read_checkpoint
from teachback.fairseq.dataset import read_dictionary
from teachback.files import file_digest
from teachback.training.checkpoints import Weights, save_tensors
from teachback.training.model.positions import sinusoids
from teachback.training.model.transformer import Transformer
from teachback.translation.export import (
    DECODER_EMBEDDING,
    EMBEDDING,
    PROJECTION,
    export_ctranslate2,
)
from teachback.translation.manifest import (
    CTRANSLATE2,
    PIECES,
    SOURCE_VOCABULARY,
    TARGET_VOCABULARY,
    WEIGHTS,
    ImportedManifest,
)

# Padding and tags aside, a dictionary holds nothing but its SentencePiece model's pieces.
_LEAST_SHARE_KNOWN = 0.9


@dataclass(frozen=True)
class SideFiles:
    dictionary: Path
    sentencepiece: Path


def import_checkpoint(
    path: Path,
    direction: Direction,
    source: SideFiles,
    target: SideFiles,
    tags: Sequence[str],
    out: Path,
) -> ImportedManifest:
    checkpoint = read_checkpoint(path)
    options, weights = checkpoint.options, checkpoint.weights
    if found := list(obstacles(options)) or list(_odd_weights(weights, from_options(options))):
        listed = "".join(f"\n  {each}" for each in found)
        raise UserError(
            f"{path} cannot be imported, because we cannot represent what it has:{listed}"
        )
    pieces = (
        _checked_pieces(source, len(weights[EMBEDDING])),
        _checked_pieces(target, len(weights.get(DECODER_EMBEDDING, weights[EMBEDDING]))),
    )
    if unknown := [tag for tag in tags if tag not in pieces[0]]:
        raise UserError(f"--tag: {unknown[0]} is not in {source.dictionary}")

    manifest = ImportedManifest(
        directions=[direction],
        architecture=from_options(options),
        max_sentence_tokens=Training().max_sentence_tokens,
        source_tags=list(tags),
        checkpoint_sha256=file_digest(path, "sha256"),
    )
    save_tensors(weights, out / WEIGHTS)
    shutil.copyfile(source.sentencepiece, out / SOURCE_VOCABULARY)
    shutil.copyfile(target.sentencepiece, out / TARGET_VOCABULARY)
    (out / PIECES).write_text(json.dumps(pieces, ensure_ascii=False), encoding="utf-8")
    arrays = {name: tensor.numpy() for name, tensor in weights.items()}
    positions = sinusoids(manifest.positions, manifest.architecture.width).numpy()
    export_ctranslate2(arrays, positions, manifest.architecture, pieces, out / CTRANSLATE2)
    manifest.write(out)
    return manifest


def _odd_weights(weights: Weights, shape: Architecture) -> Iterator[str]:
    """Catches a variant that its settings do not give away, such as a plug-in's."""
    ours = Transformer(shape, vocabulary_size=1, dropout=0, positions=1).state_dict()
    expected = {name for name in ours if not name.startswith("mlm_head.")}
    for name in sorted(set(weights) - expected - {DECODER_EMBEDDING, PROJECTION}):
        yield f"the weight {name}"
    for name in sorted(expected - set(weights)):
        yield f"no weight {name}"
    for name in sorted(expected & set(weights) - {EMBEDDING}):
        if weights[name].shape != ours[name].shape:
            yield f"{name} of shape {list(weights[name].shape)}"


def _checked_pieces(side: SideFiles, rows: int) -> list[str]:
    pieces = read_dictionary(side.dictionary)
    if len(pieces) != rows:
        raise UserError(
            f"{side.dictionary} gives {len(pieces):,} ids, and the model has {rows:,}; "
            "name the dictionary that it was trained with in --dictionary"
        )
    known = Vocabulary(side.sentencepiece).ids
    words = [each for each in pieces[len(SPECIAL_PIECES) :] if not each.startswith("madeupword")]
    if (shared := sum(word in known for word in words)) < _LEAST_SHARE_KNOWN * len(words):
        raise UserError(
            f"{side.sentencepiece} has only {shared:,} of the {len(words):,} pieces in "
            f"{side.dictionary}; name the model that encoded the training text. "
            "Other segmenters, such as subword-nmt and fastBPE, are not supported"
        )
    return pieces
