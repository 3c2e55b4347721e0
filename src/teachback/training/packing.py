"""Turns examples into tensors that hold no padding.

Most of a Transformer treats tokens one by one, so sentences lie end to end: [tokens, width].
Only attention needs a grid. Short sentences share a row of it, and a mask keeps them apart.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from teachback.corpus.vocabulary import EOS, Tokens
from teachback.training.examples import Example

# Finite, because an empty cell may attend to nothing, and -inf would make that NaN.
_BLOCKED = -1e4


@dataclass(frozen=True)
class Packed:
    tokens: Tensor  # [tokens]
    positions: Tensor  # [tokens], within the sentence
    cells: Tensor  # [tokens], the place in the flattened grid
    owners: Tensor  # [rows, columns], the sentence in each cell, or -1

    def to_grid(self, states: Tensor) -> Tensor:
        grid = states.new_zeros(self.owners.numel(), states.shape[-1])
        return grid.index_copy_(0, self.cells, states).view(*self.owners.shape, -1)

    def from_grid(self, grid: Tensor) -> Tensor:
        return grid.flatten(0, 1).index_select(0, self.cells)

    def attention_mask(self, keys: "Packed", causal: bool = False) -> Tensor:
        """Additive, [rows, 1, columns, key columns]."""
        allowed = self.owners[:, None, :, None] == keys.owners[:, None, None, :]
        return torch.where(allowed.tril() if causal else allowed, 0.0, _BLOCKED)


@dataclass(frozen=True)
class Batch:
    examples: Sequence[Example]
    source: Packed
    labels: Tensor  # [predictions]
    # One or the other: the decoder's input, or the source tokens that the encoder predicts at.
    previous: Packed | None
    masked: Tensor | None

    def per_label(self, values: Sequence[float]) -> Tensor:
        """Spreads one value per example over that example's labels."""
        spread = np.repeat(values, [len(example.target) for example in self.examples])
        return torch.from_numpy(spread).to(self.labels.device)


def micro_batches(examples: Sequence[Example], max_tokens: int) -> Iterator[list[Example]]:
    """Splits an update into passes that fit in memory, each of similar lengths and one kind."""
    for is_masked in (False, True):
        alike = [each for each in examples if (each.masked_positions is not None) == is_masked]
        batch: list[Example] = []
        tokens = 0
        for example in sorted(alike, key=lambda each: -each.size):
            if tokens >= max_tokens:
                yield batch
                batch, tokens = [], 0
            batch.append(example)
            tokens += example.size
        if batch:
            yield batch


def collate(examples: Sequence[Example], device: torch.device) -> Batch:
    rows = _share_rows([example.size for example in examples])
    source = _pack([example.source for example in examples], rows, device)
    labels = _tensor(_flatten([example.target for example in examples]), device)
    if examples[0].masked_positions is None:
        previous = _pack([[EOS, *example.target[:-1]] for example in examples], rows, device)
        return Batch(examples, source, labels, previous, None)
    masked, start = [], 0
    for example in examples:
        masked += [start + position for position in example.masked_positions or ()]
        start += len(example.source)
    return Batch(examples, source, labels, None, _tensor(np.array(masked), device))


def _share_rows(sizes: Sequence[int]) -> NDArray[np.int64]:
    """The row of each sentence. Neighbours share one while they fit in the longest's length."""
    capacity = max(sizes)
    rows, row, used = [], 0, 0
    for size in sizes:
        if used + size > capacity:
            row, used = row + 1, 0
        rows.append(row)
        used += size
    return np.array(rows)


def _pack(sentences: Sequence[Tokens], rows: NDArray[np.int64], device: torch.device) -> Packed:
    lengths = np.array([len(sentence) for sentence in sentences])
    owner = np.repeat(np.arange(len(sentences)), lengths)
    place = np.arange(len(owner))
    row = rows[owner]
    column = place - np.searchsorted(row, row)
    owners = np.full((rows[-1] + 1, column.max() + 1), -1)
    owners[row, column] = owner
    return Packed(
        tokens=_tensor(_flatten(sentences), device),
        positions=_tensor(place - np.searchsorted(owner, owner), device),
        cells=_tensor(row * owners.shape[1] + column, device),
        owners=_tensor(owners, device),
    )


def _flatten(sentences: Sequence[Tokens]) -> NDArray[np.int64]:
    return np.fromiter(chain.from_iterable(sentences), np.int64)


def _tensor(values: NDArray[np.int64], device: torch.device) -> Tensor:
    return torch.from_numpy(values).to(device, non_blocking=True)
