"""Masked language modelling: the encoder alone predicts whole masked words."""

from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from teachback.config.models import Masking
from teachback.corpus.token_file import TokenFile
from teachback.corpus.vocabulary import EOS, MASK, Vocabulary
from teachback.training.data.examples import Example
from teachback.training.optim.schedules import value_at


@dataclass(frozen=True)
class MaskedWords:
    task: ClassVar[str] = "mlm"
    language: str
    text: TokenFile
    vocabulary: Vocabulary
    settings: Masking

    @property
    def name(self) -> str:
        return f"{self.task}/{self.language}"

    def __len__(self) -> int:
        return len(self.text)

    def example(self, index: int, rng: Generator, progress: float) -> Example:
        words = self.vocabulary.words(self.text[index])
        expected = value_at(self.settings.mask_rate, progress) * len(words)
        how_many = max(1, int(expected + rng.random()))  # no mask, nothing to learn
        chosen = set(rng.permutation(len(words))[:how_many].tolist())

        source = [self.vocabulary.language_tag(self.language)]
        target: list[int] = []
        positions: list[int] = []
        for number, word in enumerate(words):
            if number in chosen:
                positions += range(len(source), len(source) + len(word))
                target += word
            source += [MASK] * len(word) if number in chosen else word
        return Example(self.task, [*source, EOS], target, positions)
