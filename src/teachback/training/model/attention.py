"""Attention over sentences that lie end to end, with its gradient written out.

Sentences of like length form a block, and only a block is padded. Each tensor is gathered into
its blocks once and gathered back once; autograd would also clear, split and join it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Lengths = NDArray[np.int64]

# The padding, in cells times width, that costs as much as starting another block.
_COST_OF_A_BLOCK = {"cpu": 1 << 15, "cuda": 1 << 21}


def block_starts(sizes: Lengths, width: int, device: torch.device) -> list[int]:
    """Where to cut sentences into blocks. It works best if the longest come first."""
    starts, longest = [0], int(sizes[0])
    for sentence, size in enumerate(sizes.tolist()):
        padding_saved = (len(sizes) - sentence) * (longest - size) * width
        if padding_saved > _COST_OF_A_BLOCK[device.type] and 4 * size < 3 * longest:
            starts.append(sentence)
            longest = size
    return starts


class Blocks:
    """Moves states between [tokens, width] and one [sentences * heads, length, depth] a block."""

    def __init__(
        self, lengths: Lengths, starts: Sequence[int], heads: int, device: torch.device
    ) -> None:
        first_tokens = np.cumsum(lengths) - lengths
        places, self.is_padding = [], []
        for start, end in zip(starts, [*starts[1:], len(lengths)], strict=True):
            columns = np.arange(lengths[start:end].max())
            tokens = first_tokens[start:end, None, None] + columns
            is_padding = np.repeat(columns >= lengths[start:end, None], heads, axis=0)
            place = (tokens * heads + np.arange(heads)[:, None]).reshape(is_padding.shape)
            places.append(np.where(is_padding, -1, place).ravel())
            self.is_padding.append(is_padding)
        place_of_cell = np.concatenate(places)
        (filled,) = np.nonzero(place_of_cell >= 0)
        cell_of_place = np.empty_like(filled)
        cell_of_place[place_of_cell[filled]] = filled
        self.device, self._heads = device, heads
        self._place_of_cell, self._cell_of_place, self._padding = (
            torch.from_numpy(indices).to(device, non_blocking=True)
            for indices in (place_of_cell.clip(0), cell_of_place, np.flatnonzero(place_of_cell < 0))
        )

    def gather(self, states: Tensor) -> Tensor:
        """[cells, depth]. Padding holds the first token, which masks must hide."""
        by_head = states.reshape(len(states) * self._heads, -1)
        cells = by_head.index_select(0, self._place_of_cell)
        # A CPU would compile a bfloat16 kernel for each block's shape.
        return cells.float() if cells.is_cpu else cells

    def gather_with_zeros(self, states: Tensor) -> Tensor:
        return self.gather(states).index_fill_(0, self._padding, 0)

    def split(self, cells: Tensor) -> list[Tensor]:
        parts = cells.split_with_sizes([each.size for each in self.is_padding])
        return [
            part.view(*each.shape, -1) for part, each in zip(parts, self.is_padding, strict=True)
        ]

    def scatter(self, cells: Tensor, dtype: torch.dtype) -> Tensor:
        by_head = cells.to(dtype).index_select(0, self._cell_of_place)
        return by_head.view(-1, self._heads * cells.shape[1])


@dataclass(frozen=True)
class BlockAttention:
    """Which keys each query may attend to. It works on any device, at any precision."""

    queries: Blocks
    keys: Blocks
    masks: list[Tensor]  # additive, one a block

    @classmethod
    def whole(cls, queries: Blocks, keys: Blocks) -> "BlockAttention":
        return cls(queries, keys, [_mask(each[:, None], keys.device) for each in keys.is_padding])

    @classmethod
    def causal(cls, blocks: Blocks) -> "BlockAttention":
        """Padding comes after a sentence, so it is hidden with the future."""
        futures = (~np.tri(each.shape[1], dtype=bool) for each in blocks.is_padding)
        return cls(blocks, blocks, [_mask(future, blocks.device) for future in futures])

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """All are [tokens, width]."""
        with torch.autocast(queries.device.type, enabled=False):
            attended: Tensor = _Attend.apply(queries, keys, values, self)  # type: ignore[no-untyped-call]
        return attended


def _mask(is_hidden: NDArray[np.bool_], device: torch.device) -> Tensor:
    values = np.where(is_hidden, np.float32("-inf"), np.float32(0))
    return torch.from_numpy(values).to(device, non_blocking=True)


def _product(left: Tensor, right: Tensor, out: Tensor | None = None) -> Tensor:
    """On one thread, NumPy multiplies many small matrices about twice as fast as PyTorch."""
    if not left.is_cpu or torch.get_num_threads() > 1:
        return torch.bmm(left, right, out=out)
    into = None if out is None else out.numpy()
    return torch.from_numpy(np.matmul(left.detach().numpy(), right.detach().numpy(), out=into))


class _Attend(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, queries: Tensor, keys: Tensor, values: Tensor, pattern: BlockAttention
    ) -> Tensor:
        rows, columns, dtype = pattern.queries, pattern.keys, queries.dtype
        queries, keys, values = rows.gather(queries), columns.gather(keys), columns.gather(values)
        scale, attended = queries.shape[1] ** -0.5, torch.empty_like(queries)
        blocks = rows.split(queries.mul_(scale)), columns.split(keys), columns.split(values)
        weights = []
        for q, k, v, mask, out in zip(*blocks, pattern.masks, rows.split(attended), strict=True):
            weights.append(_product(q, k.mT).add_(mask).softmax(-1))
            _product(weights[-1], v, out)
        ctx.pattern, ctx.scale = pattern, scale
        ctx.save_for_backward(queries, keys, values, *weights)
        return rows.scatter(attended, dtype)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        queries, keys, values, *all_weights = ctx.saved_tensors
        rows, columns = ctx.pattern.queries, ctx.pattern.keys
        blocks = rows.split(queries), columns.split(keys), columns.split(values), all_weights
        d_queries, d_keys, d_values = map(torch.empty_like, (queries, keys, values))
        d_blocks = rows.split(d_queries), columns.split(d_keys), columns.split(d_values)
        d_attended = rows.split(rows.gather_with_zeros(gradient))
        for q, k, v, weights, d_q, d_k, d_v, d_out in zip(
            *blocks, *d_blocks, d_attended, strict=True
        ):
            _product(weights.mT, d_out, d_v)
            # Private, but the same in public calls takes 2.6 times as long on a CPU.
            d_scores = torch._softmax_backward_data(_product(d_out, v.mT), weights, -1, v.dtype)
            _product(d_scores, k, d_q)
            _product(d_scores.mT, q, d_k)
        return (
            rows.scatter(d_queries.mul_(ctx.scale), gradient.dtype),
            columns.scatter(d_keys, gradient.dtype),
            columns.scatter(d_values, gradient.dtype),
            None,
        )
