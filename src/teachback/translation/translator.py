"""Loads a system folder as something that translates: text in, text out, no torch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Generic, TypeVar

from teachback.config.languages import Direction
from teachback.config.models import Decoding, Runtime
from teachback.corpus.normalisation import normalise
from teachback.corpus.vocabulary import language_piece
from teachback.errors import UserError
from teachback.translation.beam_search import BeamSearch, Sentence, at_nearest_precision
from teachback.translation.combiner_input import combiner_input
from teachback.translation.foreign_pieces import load_tokeniser
from teachback.translation.manifest import (
    CTRANSLATE2,
    MEMBERS,
    CombinationManifest,
    ImportedManifest,
    ModelManifest,
    PretrainedManifest,
    read_manifest,
)
from teachback.translation.sides import read_sides
from teachback.translation.splitting import Tokeniser, split_to_fit

M = TypeVar("M", ModelManifest, CombinationManifest, ImportedManifest)


class Translator(ABC):
    """Takes care of lines, so that subclasses see only sentences that fit their model."""

    def __init__(
        self, directions: Sequence[Direction], tokeniser: Tokeniser, max_sentence_tokens: int
    ) -> None:
        self.directions = directions
        self._tokeniser, self._max_tokens = tokeniser, max_sentence_tokens

    def translate(self, lines: Sequence[str], direction: Direction) -> list[str]:
        """One line out for each line in, in order. Blank lines stay blank."""
        if direction not in self.directions:
            covered = ", ".join(map(str, self.directions))
            raise UserError(f"this system does not translate {direction}; it has {covered}")
        parts = [
            self._parts(normalise(line), len(tokens))
            for line, tokens in zip(lines, self._tokeniser.encode(lines), strict=True)
        ]
        translated = iter(self._translate([part for line in parts for part in line], direction))
        return [normalise(" ".join(self._text(next(translated)) for _ in line)) for line in parts]

    def _parts(self, text: str, tokens: int) -> list[str]:
        if tokens > self._max_tokens:
            return split_to_fit(text, self._tokeniser, self._max_tokens)
        return [text] if text else []

    @abstractmethod
    def _translate(self, sentences: list[str], direction: Direction) -> list[Sentence]: ...

    @abstractmethod
    def _text(self, pieces: Sentence) -> str: ...


def load_system(folder: Path, decoding: Decoding, runtime: Runtime) -> Translator:
    match read_manifest(folder):
        case CombinationManifest() as manifest:
            return _Combination(folder, manifest, decoding, runtime)
        case ImportedManifest() as manifest:
            return _Imported(folder, manifest, decoding, runtime)
        case PretrainedManifest() as manifest:
            return _Pretrained(folder, manifest, decoding, runtime)
        case manifest:
            return _Model(folder, manifest, decoding, runtime)


class _SubwordTranslator(Translator, Generic[M]):
    def __init__(self, folder: Path, manifest: M, decoding: Decoding, runtime: Runtime) -> None:
        source, target = read_sides(folder, manifest)
        super().__init__(manifest.directions, source.vocabulary, manifest.max_sentence_tokens)
        self._manifest: M = manifest
        self._vocabulary, self._target = source.vocabulary, target.vocabulary
        self._search = BeamSearch(
            folder / CTRANSLATE2, target.unwritable, manifest.positions, decoding, runtime
        )

    def _text(self, pieces: Sentence) -> str:
        return self._target.decode([self._target.ids[piece] for piece in pieces])

    def _translate_after(self, tags: list[str], sentences: list[str]) -> list[Sentence]:
        encoded = list(map(self._vocabulary.as_pieces, self._vocabulary.encode(sentences)))
        return self._search([tags + pieces for pieces in encoded], list(map(len, encoded)))


class _Model(_SubwordTranslator[ModelManifest]):
    def _translate(self, sentences: list[str], direction: Direction) -> list[Sentence]:
        tags = [language_piece(direction.target)] if self._manifest.language_tags else []
        return self._translate_after(tags, sentences)


class _Imported(_SubwordTranslator[ImportedManifest]):
    def _translate(self, sentences: list[str], direction: Direction) -> list[Sentence]:
        return self._translate_after(self._manifest.source_tags, sentences)


class _Combination(_SubwordTranslator[CombinationManifest]):
    """Two systems translate, and the combiner writes one translation from theirs."""

    def __init__(
        self, folder: Path, manifest: CombinationManifest, decoding: Decoding, runtime: Runtime
    ) -> None:
        super().__init__(folder, manifest, decoding, runtime)
        self._members = [load_system(folder / name, decoding, runtime) for name in MEMBERS]

    def _translate(self, sentences: list[str], direction: Direction) -> list[Sentence]:
        encode = self._vocabulary.encode
        by_member = [encode(member.translate(sentences, direction)) for member in self._members]
        inputs, lengths = [], []
        # Each of the two may fill a third of the positions. Only one that loops is longer.
        room = self._manifest.positions // 3
        for source, *hypotheses in zip(encode(sentences), *by_member, strict=True):
            hypotheses = [hypothesis[:room] for hypothesis in hypotheses]
            inputs.append(
                combiner_input(hypotheses, source if self._manifest.with_source else None)
            )
            lengths.append(max(map(len, hypotheses)))
        return self._search(list(map(self._vocabulary.as_pieces, inputs)), lengths)


class _Pretrained(Translator):
    def __init__(
        self, folder: Path, manifest: PretrainedManifest, decoding: Decoding, runtime: Runtime
    ) -> None:
        self._pieces = load_tokeniser(folder)
        super().__init__(manifest.directions, self._pieces, manifest.max_sentence_tokens)
        self._prompts, self._special = manifest.prompts, set(manifest.special_pieces)
        own = at_nearest_precision(decoding, manifest.precision or decoding.precision, runtime)
        self._search = BeamSearch(folder / CTRANSLATE2, ["<unk>"], manifest.positions, own, runtime)

    def _translate(self, sentences: list[str], direction: Direction) -> list[Sentence]:
        prompt = self._prompts[direction]
        before = [*prompt.source, *self._pieces.encode([prompt.text])[0]]
        encoded = [  # text that reads like a special piece is spelt out
            [part for piece in pieces for part in (piece if piece in self._special else [piece])]
            for pieces in self._pieces.encode(sentences)
        ]
        sources = [[*before, *pieces, "</s>"] for pieces in encoded]
        return self._search(sources, list(map(len, encoded)), prompt.target)

    def _text(self, pieces: Sentence) -> str:
        return self._pieces.decode([piece for piece in pieces if piece not in self._special])
