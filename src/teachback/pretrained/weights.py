"""Puts NLLB's or M2M-100's weights under our names, with an embedding for a given vocabulary."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import torch
from torch import Tensor
from transformers import M2M100ForConditionalGeneration

from teachback.corpus.vocabulary import SPECIAL_PIECES, UNK
from teachback.pretrained.hub import Snapshot
from teachback.pretrained.model_files import faults_explained, is_pickled, load_weights
from teachback.translation.characters import Repertoire
from teachback.translation.export import EMBEDDING


def import_weights(
    snapshot: Snapshot, unpickle: bool, rows: Sequence[list[int]]
) -> dict[str, Tensor]:
    """Each piece of the new vocabulary gets the mean of its `rows`, which are the model's ids."""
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
    embedding = model.shared.weight.detach()
    return layers | {EMBEDDING: torch.stack([embedding[each].mean(0) for each in rows])}


def starting_rows(
    pieces: Sequence[str],
    their_pieces: Sequence[str],
    their_tags: Mapping[str, str],
    normalise: Callable[[str], str],
) -> list[list[int]]:
    """What the model lacks starts from its equivalent or its parts, or failing those as <unk>.

    `their_tags` has each of our tags, with the model's own for it if there is one.
    """
    theirs = {piece: row for row, piece in enumerate(their_pieces)}
    repertoire = Repertoire(lambda text: [theirs.get(character) for character in text])

    def parts(text: str) -> Iterator[int]:
        """The longest first. M2M-100's dictionary lacks some pieces of its own tokeniser."""
        while text:
            end = next((n for n in range(len(text), 0, -1) if text[:n] in theirs), 0)
            if end:
                yield theirs[text[:end]]
            text = text[end or 1 :]

    def rows_for(piece: str) -> list[int]:
        if (same := their_tags.get(piece, piece)) in theirs:
            return [theirs[same]]
        spelt = "" if piece in their_tags else repertoire.approximate(normalise(piece))
        return list(parts(spelt)) or [theirs[SPECIAL_PIECES[UNK]]]

    return list(map(rows_for, pieces))
