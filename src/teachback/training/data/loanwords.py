"""Teaches a model to copy a word that it does not know, as translators do with names and loans.

A small bitext has too few of those to learn that from, so a model would write a word that it knows.
"""

from dataclasses import dataclass
from typing import Self

from numpy.random import Generator

from teachback.corpus.token_file import TokenFile
from teachback.corpus.vocabulary import Tokens, Vocabulary

_MOST_SENTENCES = 20_000  # to take words from


@dataclass(frozen=True)
class Loanwords:
    chance: float  # for each sentence
    words: list[Tokens]  # the source's, of two pieces or more
    starts_word: list[bool]  # for each token

    @classmethod
    def of(cls, source: TokenFile, vocabulary: Vocabulary, chance: float) -> Self:
        sentences = (source[x] for x in range(min(len(source), _MOST_SENTENCES)))
        words = sorted({tuple(word) for each in sentences for word in vocabulary.words(each)})
        pieces = vocabulary.pieces
        return cls(
            chance,
            [list(word) for word in words if len(word) > 1 and pieces[word[-1]][-1].isalnum()],
            vocabulary.starts_word,
        )

    def added(self, source: Tokens, target: Tokens, rng: Generator) -> tuple[Tokens, Tokens]:
        """The same word, as far into one sentence as into the other.

        It is the start of one word and the end of another, since a real one should be translated.
        """
        if not self.words or rng.random() >= self.chance:
            return source, target
        first, second = (self.words[x] for x in rng.integers(len(self.words), size=2))
        word = first[: rng.integers(1, len(first))] + second[rng.integers(1, len(second)) :]
        place = rng.random()
        return self._inserted(word, source, place), self._inserted(word, target, place)

    def _inserted(self, word: Tokens, sentence: Tokens, place: float) -> Tokens:
        starts = [index for index, x in enumerate(sentence) if self.starts_word[x]] or [0]
        start = starts[int(place * len(starts))]
        return sentence[:start] + word + sentence[start:]
