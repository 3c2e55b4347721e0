"""Puts NLLB's or M2M-100's weights under our names, with an embedding for a given vocabulary."""

import unicodedata
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from transformers import M2M100ForConditionalGeneration

from teachback.corpus.vocabulary import SPECIAL_PIECES, UNK
from teachback.pretrained.hub import Snapshot
from teachback.pretrained.loading import faults_explained, is_pickled, load_weights
from teachback.translation.export import EMBEDDING


def import_weights(snapshot: Snapshot, unpickle: bool, rows: Sequence[int]) -> dict[str, Tensor]:
    """`rows` has the model's own id for each piece of the new vocabulary."""
    with faults_explained():
        model = load_weights(
            M2M100ForConditionalGeneration,
            snapshot.folder,
            is_pickled(snapshot, unpickle),
            dtype=torch.float32,
        ).model
    layers = {
        name: tensor
        for name, tensor in model.state_dict().items()
        if not name.startswith("shared.") and ".embed_" not in name
    }
    return layers | {EMBEDDING: model.shared.weight.detach()[list(rows)]}


def starting_rows(
    pieces: Sequence[str], their_pieces: Sequence[str], their_tags: Mapping[str, str]
) -> list[int]:
    """A new character starts as its letter without accents, and anything else new as <unk>."""
    theirs = {piece: row for row, piece in enumerate(their_pieces)}

    def row_for(piece: str) -> int:
        plain = unicodedata.normalize("NFD", piece)[0] if len(piece) == 1 else piece
        choices = (their_tags.get(piece, piece), plain, SPECIAL_PIECES[UNK])
        return next(theirs[each] for each in choices if each in theirs)

    return list(map(row_for, pieces))
