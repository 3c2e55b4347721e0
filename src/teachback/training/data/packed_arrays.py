"""Turns examples into arrays that hold no padding: sentences lie end to end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from operator import itemgetter

import numpy as np

from teachback.corpus.vocabulary import EOS, Tokens
from teachback.training.data.examples import Example, Indices

ROUND_TOKENS = 32


@dataclass(frozen=True)
class Packed:
    tokens: Indices  # [tokens]
    positions: Indices  # [tokens], within the sentence
    lengths: Indices  # [sentences]


@dataclass(frozen=True)
class Batch:
    source: Packed
    labels: Indices  # [predictions]
    # One or the other: the decoder's input, or the source tokens that the encoder predicts at.
    previous: Packed | None
    masked: Indices | None

    @property
    def sides(self) -> tuple[Packed, Packed]:
        return self.source, self.previous or self.source

    @property
    def sizes(self) -> Indices:
        """Each example's longer side."""
        source, target = self.sides
        return np.maximum(source.lengths, target.lengths)


def round_up(number: int, step: int) -> int:
    return -(-number // step) * step


def micro_batches(examples: Sequence[Example], max_tokens: int) -> Iterator[list[Example]]:
    """Splits an update into passes that fit in memory, each of similar lengths and one kind."""
    for is_masked in (True, False):  # the last pass is sent as it goes, so it should be whole
        alike = [(x.size, x) for x in examples if (x.masked_positions is not None) == is_masked]
        batch: list[Example] = []
        tokens = 0
        for size, example in sorted(alike, key=itemgetter(0), reverse=True):
            if tokens >= max_tokens:
                yield batch
                batch, tokens = [], 0
            batch.append(example)
            tokens += size
        if batch:
            yield batch


def filler_for(examples: Sequence[Example]) -> Example:
    """One more, which brings the tokens of each side to a multiple of ROUND_TOKENS."""
    source, target = (
        [EOS] * (ROUND_TOKENS - sum(map(len, side)) % ROUND_TOKENS)
        for side in ([each.source for each in examples], [each.target for each in examples])
    )
    is_masked = examples[0].masked_positions is not None
    return Example(examples[0].task, source, target, [0] * len(target) if is_masked else None)


def collate(examples: Sequence[Example]) -> Batch:
    source, target = _pack([x.source for x in examples]), _pack([x.target for x in examples])
    labels = target.tokens
    if examples[0].masked_positions is None:
        previous = np.where(target.positions == 0, EOS, np.roll(labels, 1))
        return Batch(source, labels, replace(target, tokens=previous), None)
    masked, start = [], 0
    for example in examples:
        masked += [start + position for position in example.masked_positions or ()]
        start += len(example.source)
    return Batch(source, labels, None, np.array(masked))


def _pack(sentences: Sequence[Tokens]) -> Packed:
    lengths = np.fromiter(map(len, sentences), np.int64)
    positions = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    tokens = np.fromiter(chain.from_iterable(sentences), np.int64, count=len(positions))
    return Packed(tokens, positions, lengths)
