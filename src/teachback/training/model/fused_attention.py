"""FlashAttention over sentences that lie end to end. It needs a GPU that has bfloat16."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from teachback.training.data.examples import Indices
from teachback.training.device import on_device

_DEEPEST_HEAD, _DEPTH_MULTIPLE = 256, 8


def can_fuse(device: torch.device, depth: int) -> bool:
    is_mixed = device.type == "cuda" and torch.is_autocast_enabled("cuda")
    is_bfloat16 = is_mixed and torch.get_autocast_dtype("cuda") == torch.bfloat16
    return is_bfloat16 and depth <= _DEEPEST_HEAD and depth % _DEPTH_MULTIPLE == 0


@dataclass(frozen=True)
class Boundaries:
    starts: Tensor  # [sentences + 1]
    longest: int

    @classmethod
    def of(cls, lengths: Indices, device: torch.device) -> Self:
        (starts,) = on_device(device, np.cumsum([0, *lengths.tolist()], dtype=np.int32))
        return cls(starts, int(lengths.max()))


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
