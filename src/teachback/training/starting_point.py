"""A model's first weights: random, or another system's."""

import re
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from teachback.config.models import Architecture
from teachback.corpus.vocabulary import UNK, Vocabulary
from teachback.errors import UserError
from teachback.training.model.transformer import Transformer
from teachback.training.spec import TrainingSpec
from teachback.translation.export import DECODER_EMBEDDING, EMBEDDING, PROJECTION
from teachback.translation.manifest import WEIGHTS, Manifest, read_manifest
from teachback.translation.sides import Side, read_sides

_LAYER = re.compile(r"(encoder|decoder)\.layers\.(\d+)\.(.+)")


def blank_model(spec: TrainingSpec) -> Transformer:
    torch.manual_seed(spec.settings.seed)
    shape, positions = spec.manifest.architecture, spec.manifest.positions
    return Transformer(shape, len(spec.vocabulary), spec.settings.dropout, positions)


def first_model(spec: TrainingSpec) -> Transformer:
    model = blank_model(spec)
    if spec.start_from:
        start_from(model, spec.vocabulary, spec.start_from)
    return model


def start_from(model: Transformer, vocabulary: Vocabulary, system: Path) -> None:
    """Copies a model of the same width. A shallower model takes evenly spaced layers."""
    manifest = read_manifest(system)
    if not isinstance(manifest, Manifest) or not (system / WEIGHTS).exists():
        raise UserError(f"{system} can translate, but has no weights to train on; change `init`")
    theirs = load_file(system / WEIGHTS)
    _require_same_shape(model.shape, manifest.architecture, system)
    if DECODER_EMBEDDING in theirs or PROJECTION in theirs:
        raise UserError(
            f"{system} was trained without share_all_embeddings, and our models have one "
            "embedding table; it can be compared, but set `init` to scratch"
        )
    theirs = model.state_dict() | theirs  # an imported model has no MLM head
    side, _ = read_sides(system, manifest)
    if side.pieces != vocabulary.pieces:
        theirs[EMBEDDING] = _embedding_by_piece(model, vocabulary, theirs[EMBEDDING], side)

    def their_name(name: str) -> str:
        if not (match := _LAYER.fullmatch(name)):
            return name
        stack, layer, rest = match.groups()
        depths = (getattr(each, f"{stack}_layers") for each in (model.shape, manifest.architecture))
        return f"{stack}.layers.{evenly_spaced(*depths)[int(layer)]}.{rest}"

    model.load_state_dict({name: theirs[their_name(name)] for name in model.state_dict()})


def evenly_spaced(wanted: int, available: int) -> list[int]:
    """From the first layer to the last."""
    return [round(layer * (available - 1) / max(1, wanted - 1)) for layer in range(wanted)]


def _require_same_shape(ours: Architecture, theirs: Architecture, system: Path) -> None:
    if differences := [f"{key}: {getattr(theirs, key)}" for key in ours.cannot_take_from(theirs)]:
        raise UserError(
            f"this model cannot start from {system}; give its `model` {', '.join(differences)}"
        )


def _embedding_by_piece(
    model: Transformer, vocabulary: Vocabulary, their_embedding: Tensor, their_side: Side
) -> Tensor:
    """A piece that the other model lacks gets the mean of those that it would be spelt with."""
    rows = {piece: row for row, piece in enumerate(their_side.pieces)}
    embedding = model.embedding.detach().clone()
    for token, piece in enumerate(vocabulary.pieces):
        if piece in rows:
            embedding[token] = their_embedding[rows[piece]]
        elif vocabulary.is_text(token):
            known = [rows[part] for part in their_side.vocabulary.spell(piece) if part in rows]
            embedding[token] = their_embedding[known or [UNK]].mean(0)
    return embedding
