"""Loads a system folder as something that translates: text in, text out, no torch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Generic, TypeVar

from teachback.config.languages import Direction
from teachback.config.models import Decoding, Runtime
from teachback.corpus.normalisation import normalise
from teachback.corpus.vocabulary import Tokens, Vocabulary
from teachback.errors import UserError
from teachback.translation.beam_search import BeamSearch
from teachback.translation.combiner_input import combiner_input
from teachback.translation.manifest import (
    CTRANSLATE2,
    MEMBERS,
    VOCABULARY,
    CombinationManifest,
    ModelManifest,
    read_manifest,
)
from teachback.translation.splitting import split_to_fit

M = TypeVar("M", ModelManifest, CombinationManifest)


class Translator(ABC):
    directions: Sequence[Direction]

    @abstractmethod
    def translate(self, lines: Sequence[str], direction: Direction) -> list[str]:
        """One line out for each line in, in order. Blank lines stay blank."""


def load_system(folder: Path, decoding: Decoding, runtime: Runtime) -> Translator:
    manifest = read_manifest(folder)
    if isinstance(manifest, CombinationManifest):
        return _Combination(folder, manifest, decoding, runtime)
    return _Model(folder, manifest, decoding, runtime)


class _SubwordTranslator(Translator, Generic[M]):
    """Takes care of lines, so that subclasses see only sentences that fit their model."""

    def __init__(self, folder: Path, manifest: M, decoding: Decoding, runtime: Runtime) -> None:
        self.directions = manifest.directions
        self._manifest: M = manifest
        self._vocabulary = Vocabulary(folder / VOCABULARY)
        self._search = BeamSearch(
            folder / CTRANSLATE2, self._vocabulary, manifest.positions, decoding, runtime
        )

    def translate(self, lines: Sequence[str], direction: Direction) -> list[str]:
        if direction not in self.directions:
            covered = ", ".join(map(str, self.directions))
            raise UserError(f"this system does not translate {direction}; it has {covered}")
        parts = [
            self._parts(normalise(line), len(tokens))
            for line, tokens in zip(lines, self._vocabulary.encode(lines), strict=True)
        ]
        translated = iter(self._translate([part for line in parts for part in line], direction))
        return [
            normalise(" ".join(self._vocabulary.decode(next(translated)) for _ in line))
            for line in parts
        ]

    def _parts(self, text: str, tokens: int) -> list[str]:
        limit = self._manifest.max_sentence_tokens
        if tokens > limit:
            return split_to_fit(text, self._vocabulary, limit)
        return [text] if text else []

    @abstractmethod
    def _translate(self, sentences: list[str], direction: Direction) -> list[Tokens]: ...


class _Model(_SubwordTranslator[ModelManifest]):
    def _translate(self, sentences: list[str], direction: Direction) -> list[Tokens]:
        is_tagged = self._manifest.language_tags
        tags = [self._vocabulary.language_tag(direction.target)] if is_tagged else []
        encoded = self._vocabulary.encode(sentences)
        return self._search([tags + tokens for tokens in encoded], list(map(len, encoded)))


class _Combination(_SubwordTranslator[CombinationManifest]):
    """Two systems translate, and the combiner writes one translation from theirs."""

    def __init__(
        self, folder: Path, manifest: CombinationManifest, decoding: Decoding, runtime: Runtime
    ) -> None:
        super().__init__(folder, manifest, decoding, runtime)
        self._members = [load_system(folder / name, decoding, runtime) for name in MEMBERS]

    def _translate(self, sentences: list[str], direction: Direction) -> list[Tokens]:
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
        return self._search(inputs, lengths)
