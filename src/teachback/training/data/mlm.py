"""Masked language modelling: the encoder alone predicts whole masked words."""

from numpy.random import Generator

from teachback.config.models import Masking
from teachback.corpus.vocabulary import EOS, MASK
from teachback.training.data.examples import Example
from teachback.training.data.monolingual import MonolingualTask
from teachback.training.optim.schedules import value_at


class MaskedWords(MonolingualTask[Masking]):
    task = "mlm"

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
