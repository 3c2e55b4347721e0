"""FlashAttention over sentences that lie end to end. It needs a GPU that has bfloat16."""

from dataclasses import dataclass
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor

from teachback.training.data.examples import Indices
from teachback.training.data.packing import round_up
from teachback.training.device import on_device

_DEEPEST_HEAD, _DEPTH_MULTIPLE = 256, 8
_TILE = 128  # the tokens that the kernel takes at a time


def can_fuse(device: torch.device, precision: torch.dtype, depth: int) -> bool:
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
class FusedAttention:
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
