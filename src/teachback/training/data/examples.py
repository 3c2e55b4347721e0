"""Training examples, and the streams that they are drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from teachback.corpus.token_file import TokenFile
from teachback.corpus.vocabulary import EOS, Tokens
from teachback.training.data.loanwords import Loanwords

TASKS = ("mt", "mlm", "dae")

Indices = NDArray[np.int64]


class Example(NamedTuple):
    task: str
    source: Tokens
    target: Tokens
    # Where set, the encoder alone predicts `target`, at these positions of `source`.
    masked_positions: Sequence[int] | None = None
    sentences: int = 1

    @property
    def size(self) -> int:
        """What it costs from a token budget."""
        return max(len(self.source), len(self.target))


class Stream(Protocol):
    @property
    def is_noised(self) -> bool: ...

    @property
    def name(self) -> str: ...

    def __len__(self) -> int: ...

    def sizes(self, indices: Indices) -> Indices:
        """Of those examples, before any noise."""

    def example(self, index: int, rng: Generator, progress: float) -> Example:
        """`progress` runs from 0 at the first update to 1 at the last."""


@dataclass(frozen=True)
class TranslationTask:
    """The MT task: `tags source </s>` to `target_tags target </s>`."""

    task: ClassVar[str] = "mt"
    name: str
    source: TokenFile
    target: TokenFile
    tags: Sequence[int] = ()
    target_tags: Sequence[int] = ()
    loanwords: Loanwords | None = None

    @property
    def is_noised(self) -> bool:
        return self.loanwords is not None

    def __len__(self) -> int:
        return len(self.source)

    def sizes(self, indices: Indices) -> Indices:
        source = len(self.tags) + self.source.lengths(indices)
        return np.maximum(source, len(self.target_tags) + self.target.lengths(indices)) + 1

    def example(self, index: int, rng: Generator, progress: float) -> Example:
        return self.concatenated([index], rng)

    def concatenated(self, indices: Sequence[int], rng: Generator) -> Example:
        source, target = list(self.tags), list(self.target_tags)
        for index in indices:
            pair = self.source[index], self.target[index]
            if self.loanwords:
                pair = self.loanwords.added(*pair, rng)
            source += pair[0]
            target += pair[1]
        return Example(self.task, [*source, EOS], [*target, EOS], sentences=len(indices))
