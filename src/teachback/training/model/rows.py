"""Lays sentences out in rows of a few fixed lengths, several to a row, for attention to work on.

A CPU multiplies and normalises rows of 32 or 64 several times as fast as rows of 22.
"""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from teachback.training.data.examples import Indices
from teachback.training.data.packed_arrays import round_up
from teachback.training.device import on_device

_SHORTEST_ROW, _LONGEST_STEP = 32, 256
_PADDING = -1  # in place of a token's number, or a sentence's


@dataclass(frozen=True)
class Rows:
    """A block is all the rows of one length. Cells are numbered through the blocks in turn."""

    blocks: dict[int, int]  # how many rows there are of each length
    starts: Indices  # each sentence's first cell

    @classmethod
    def of(cls, sizes: Indices) -> Self:
        """The longest sentence that is left opens a row, and the longest that fit then fill it."""
        order = np.argsort(sizes)
        waiting, lengths = order.tolist(), sizes[order].tolist()
        blocks: dict[int, int] = {}
        starts, end = np.empty_like(sizes), 0
        while waiting:
            room = _row_length(lengths[-1])
            blocks[room], end = blocks.get(room, 0) + 1, end + room
            while fitting := bisect_right(lengths, room):
                starts[waiting.pop(fitting - 1)] = end - room
                room -= lengths.pop(fitting - 1)
        return cls(blocks, starts)


def _row_length(size: int) -> int:
    return min(max(_SHORTEST_ROW, 1 << (size - 1).bit_length()), round_up(size, _LONGEST_STEP))


class _Route(NamedTuple):
    origins: Tensor  # of each vector
    blanks: Tensor  # the places that get zeros instead

    def __call__(self, vectors: Tensor) -> Tensor:
        return vectors.index_select(0, self.origins).index_fill_(0, self.blanks, 0)


class _Move(torch.autograd.Function):
    """No vector goes to two places, so the gradient moves back without the usual slow sums."""

    @staticmethod
    def forward(ctx: Any, vectors: Tensor, there: _Route, back: _Route) -> Tensor:
        ctx.back = back
        return there(vectors)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.back(gradient), None, None


class Cells:
    """Moves a side's states between [tokens, width] and [heads, rows, length, depth] a block."""

    def __init__(self, rows: Rows, lengths: Indices, heads: int, device: torch.device) -> None:
        self._shapes = [(heads, count, length) for length, count in rows.blocks.items()]
        self._sizes = [heads * count * length for _, count, length in self._shapes]
        ends = np.cumsum(self._sizes) // heads
        shifts = rows.starts - (lengths.cumsum() - lengths)
        cells = np.repeat(shifts, lengths) + np.arange(lengths.sum())
        tokens, sentences = np.full((2, ends[-1]), _PADDING)
        tokens[cells] = np.arange(len(cells))
        sentences[cells] = np.repeat(np.arange(len(lengths)), lengths)

        # A vector is one head's part of one token.
        each_head = np.arange(heads)[:, None]
        blocks = [block * heads + each_head for block in np.split(tokens, ends[:-1])]
        vectors = np.concatenate(blocks, axis=None)
        filled, blanks = np.flatnonzero(vectors >= 0), np.flatnonzero(vectors < 0)
        places = np.empty_like(filled)
        places[vectors[filled]] = filled
        self._in = _Route(*on_device(device, vectors.clip(0), blanks))
        self._out = _Route(*on_device(device, places, blanks[:0]))
        self._heads = heads
        parts = on_device(device, *np.split(sentences, ends[:-1]))
        self.sentences = [x.view(shape[1:]) for x, shape in zip(parts, self._shapes, strict=True)]

    def in_rows(self, states: Tensor) -> list[Tensor]:
        vectors = states.reshape(len(states) * self._heads, -1)
        moved: Tensor = _Move.apply(vectors, self._in, self._out)  # type: ignore[no-untyped-call]
        parts = zip(moved.split(self._sizes), self._shapes, strict=True)
        return [part.view(*shape, -1) for part, shape in parts]

    def packed(self, blocks: list[Tensor]) -> Tensor:
        vectors = torch.cat([each.flatten(0, 2) for each in blocks])
        moved: Tensor = _Move.apply(vectors, self._out, self._in)  # type: ignore[no-untyped-call]
        return moved.view(len(moved) // self._heads, -1)
