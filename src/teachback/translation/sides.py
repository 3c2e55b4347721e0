"""How a system's source and target text become ids."""

import json
from dataclasses import dataclass
from pathlib import Path

from teachback.corpus.vocabulary import EOS, Vocabulary
from teachback.translation.manifest import (
    PIECES,
    SOURCE_VOCABULARY,
    TARGET_VOCABULARY,
    VOCABULARY,
    ImportedManifest,
    Manifest,
)


@dataclass(frozen=True)
class Side:
    vocabulary: Vocabulary
    pieces: list[str]  # by the model's id. Only an imported model's are not the vocabulary's.

    @property
    def unreadable(self) -> set[int]:
        """The vocabulary's tokens that tell the model nothing: bytes, and those that it lacks."""
        vocabulary, own = self.vocabulary, set(self.pieces)
        return set(vocabulary.unwritable) | {
            token
            for token, piece in enumerate(vocabulary.pieces)
            if piece not in own or not vocabulary.is_text(token)
        }

    @property
    def unwritable(self) -> list[str]:
        """The pieces that are never part of a translation."""
        vocabulary = self.vocabulary
        writable = vocabulary.ids.keys() - set(vocabulary.as_pieces(vocabulary.unwritable))
        writable.add(self.pieces[EOS])
        return [piece for piece in self.pieces if piece not in writable]


def read_sides(folder: Path, manifest: Manifest) -> tuple[Side, Side]:
    if isinstance(manifest, ImportedManifest):
        source, target = json.loads((folder / PIECES).read_bytes())
        return (
            Side(Vocabulary(folder / SOURCE_VOCABULARY), source),
            Side(Vocabulary(folder / TARGET_VOCABULARY), target),
        )
    vocabulary = Vocabulary(folder / VOCABULARY)
    side = Side(vocabulary, vocabulary.pieces)
    return side, side
