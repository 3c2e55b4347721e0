"""Attention over sentences that lie end to end: in padded blocks, or by FlashAttention."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from teachback.training.data.examples import Indices
from teachback.training.data.packed_arrays import round_up
from teachback.training.device import on_device

# The padding, in cells times width, that costs as much as starting another block.
_COST_OF_A_BLOCK = {"cpu": 1 << 15, "cuda": 1 << 21}
# FlashAttention's limits, and the tokens that it takes at a time.
_DEEPEST_HEAD, _DEPTH_MULTIPLE, _TILE = 256, 8, 128


def block_starts(sizes: Indices, width: int, device: torch.device) -> list[int]:
    """Where to cut sentences into blocks of like length. The longest should come first."""
    starts, longest = [0], int(sizes[0])
    for sentence, size in enumerate(sizes.tolist()):
        padding_saved = (len(sizes) - sentence) * (longest - size) * width
        if padding_saved > _COST_OF_A_BLOCK[device.type] and 4 * size < 3 * longest:
            starts.append(sentence)
            longest = size
    return starts


class Blocks:
    """Moves states between [tokens, width] and one [sentences, heads, length, depth] a block."""

    def __init__(self, lengths: Indices, starts: Sequence[int], device: torch.device) -> None:
        blocks = (lengths[start:end, None] for start, end in pairwise([*starts, len(lengths)]))
        masks = [np.arange(block.max()) < block for block in blocks]
        is_token = np.concatenate(masks, axis=None)
        # Padding repeats the token before it, which a mask or the causal order then hides.
        indices = is_token.cumsum() - 1, np.flatnonzero(is_token)
        self._token_of_cell, self._cell_of_token, *self.masks = on_device(device, *indices, *masks)

    def padded(self, states: Tensor, heads: int) -> list[Tensor]:
        cells = states.index_select(0, self._token_of_cell)
        # A CPU would compile a bfloat16 kernel for each block's shape.
        parts = (cells.float() if cells.is_cpu else cells).split([x.numel() for x in self.masks])
        return [
            part.view(*mask.shape, heads, -1).transpose(1, 2)
            for part, mask in zip(parts, self.masks, strict=True)
        ]

    def packed(self, blocks: Sequence[Tensor]) -> Tensor:
        cells = torch.cat([each.transpose(1, 2).flatten(2).flatten(0, 1) for each in blocks])
        return cells.index_select(0, self._cell_of_token)


@dataclass(frozen=True)
class BlockAttention:
    """It works on any device, at any precision."""

    queries: Blocks
    keys: Blocks
    heads: int
    is_causal: bool = False

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """All are [tokens, width]."""
        rows, columns = self.queries.padded(queries, self.heads), self.keys
        blocks = rows, columns.padded(keys, self.heads), columns.padded(values, self.heads)
        masks = (None if self.is_causal else each[:, None, None] for each in columns.masks)
        with torch.autocast(queries.device.type, enabled=False):
            attended = [
                F.scaled_dot_product_attention(q, k, v, mask, is_causal=self.is_causal)
                for q, k, v, mask in zip(*blocks, masks, strict=True)
            ]
        return self.queries.packed(attended).to(queries.dtype)


def has_flash_attention(device: torch.device, precision: torch.dtype, depth: int) -> bool:
    has_kernel = device.type == "cuda" and precision == torch.bfloat16
    return has_kernel and depth <= _DEEPEST_HEAD and depth % _DEPTH_MULTIPLE == 0


def longest_for_kernel(lengths: Indices) -> int:
    """Rounding it up costs nothing, and lets more passes share a CUDA graph."""
    return round_up(int(lengths.max()), _TILE)


@dataclass(frozen=True)
class Boundaries:
    starts: Tensor  # [sentences + 1]
    longest: int

    @classmethod
    def of(cls, lengths: Indices, device: torch.device) -> Self:
        (sizes,) = on_device(device, lengths)
        return cls(F.pad(sizes.cumsum(0, dtype=torch.int32), (1, 0)), longest_for_kernel(lengths))


@dataclass(frozen=True)
class FlashAttention:
    """It needs no padding, but a GPU that has bfloat16."""

    queries: Boundaries
    keys: Boundaries
    heads: int
    is_causal: bool = False

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """All are [tokens, width]."""
        from torch.nn.attention.varlen import varlen_attn  # slow, and no CPU needs it

        q, k, v = (each.unflatten(1, (self.heads, -1)) for each in (queries, keys, values))
        starts = self.queries.starts, self.keys.starts
        window = (-1, 0 if self.is_causal else -1)  # how far back and ahead; -1 is no limit
        attended = varlen_attn(
            q, k, v, *starts, self.queries.longest, self.keys.longest, window_size=window
        )
        assert isinstance(attended, Tensor)
        return attended.flatten(1)
