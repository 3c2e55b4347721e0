"""Attention over sentences that lie end to end: in rows, or by FlashAttention."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor

from teachback.training.data.examples import Indices
from teachback.training.data.packed_arrays import Batch, round_up
from teachback.training.device import on_device
from teachback.training.model.layers import Attend, autocast_precision
from teachback.training.model.rows import Cells, Rows

# The source's to itself, the target's to its past, and the target's to the source.
Attentions = tuple[Attend, Attend, Attend]

# FlashAttention's limits, and the tokens that it takes at a time.
_DEEPEST_HEAD, _DEPTH_MULTIPLE, _TILE = 256, 8, 128


class RowAttention:
    """It works on any device, at any precision."""

    def __init__(self, queries: Cells, keys: Cells, is_causal: bool = False) -> None:
        self._queries, self._keys, self._biases = queries, keys, []
        for asking, asked in zip(queries.sentences, keys.sentences, strict=True):
            is_seen, dtype = asking[:, :, None] == asked[:, None], autocast_precision(asked.device)
            is_hidden = ~(is_seen.tril() if is_causal else is_seen)
            # Finite, because a query of padding may see nothing.
            self._biases.append(is_hidden.to(dtype) * (torch.finfo(dtype).min / 2))

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """All are [tokens, width]."""
        blocks = self._queries.in_rows(queries), *map(self._keys.in_rows, (keys, values))
        attend = _by_products if queries.is_cpu else F.scaled_dot_product_attention
        return self._queries.packed(list(map(attend, *blocks, self._biases)))


def in_rows(batch: Batch, heads: int, device: torch.device) -> Attentions:
    rows = Rows.of(batch.sizes)
    return _attentions(RowAttention, *(Cells(rows, x.lengths, heads, device) for x in batch.sides))


def _attentions(attention: Callable[..., Attend], *sides: object) -> Attentions:
    source, target = sides
    return (
        attention(source, source),
        attention(target, target, is_causal=True),
        attention(target, source),
    )


def _by_products(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """On rows this short, PyTorch's own CPU kernel takes up to ten times as long."""
    scores: Tensor = (queries * queries.shape[-1] ** -0.5) @ keys.mT
    return scores.add_(bias).softmax(-1) @ values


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


def in_flash(batch: Batch, heads: int, device: torch.device) -> Attentions:
    sides = (Boundaries.of(each.lengths, device) for each in batch.sides)
    return _attentions(partial(FlashAttention, heads=heads), *sides)
