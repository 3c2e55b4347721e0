"""The Transformer's layers, under fairseq's parameter names. States are [tokens, width]."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from teachback.config.models import Architecture
from teachback.training.packing import Packed


@dataclass(frozen=True)
class Sight:
    """Which keys each query may attend to."""

    queries: Packed
    keys: Packed
    mask: Tensor

    @classmethod
    def between(cls, queries: Packed, keys: Packed, causal: bool = False) -> "Sight":
        return cls(queries, keys, queries.attention_mask(keys, causal))


class Dropout(nn.Module):
    """On a CPU, random numbers cost more than the layers, so one draw decides four values."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, states: Tensor) -> Tensor:
        if not self.training or not self.rate or states.is_cuda:
            return F.dropout(states, self.rate, self.training)
        draws = torch.empty(-(-states.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        uniform = draws.view(torch.int16)[: states.numel()].view(states.shape).to(states.dtype)
        return states * uniform.ge_(self.rate * 2**16 - 2**15).div_(1 - self.rate)


def linear(inputs: int, outputs: int, gain: float = 1.0) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.q_proj = linear(width, width, gain=1 / math.sqrt(2))
        self.k_proj = linear(width, width, gain=1 / math.sqrt(2))
        self.v_proj = linear(width, width, gain=1 / math.sqrt(2))
        self.out_proj = linear(width, width)

    def forward(self, states: Tensor, sight: Sight, memory: Tensor | None = None) -> Tensor:
        if memory is None:
            q, k, v = self._project(states, sight.queries, self.q_proj, self.k_proj, self.v_proj)
        else:
            (q,) = self._project(states, sight.queries, self.q_proj)
            k, v = self._project(memory, sight.keys, self.k_proj, self.v_proj)
        attended = F.scaled_dot_product_attention(q, k, v, sight.mask)
        result: Tensor = self.out_proj(sight.queries.from_grid(attended.transpose(1, 2).flatten(2)))
        return result

    def _project(self, states: Tensor, packed: Packed, *layers: nn.Linear) -> list[Tensor]:
        """Several projections in one product. Each comes back as [rows, heads, columns, depth]."""
        weight = torch.cat([layer.weight for layer in layers])
        bias = torch.cat([layer.bias for layer in layers])
        grid = packed.to_grid(F.linear(states, weight, bias))
        parts = grid.unflatten(2, (len(layers), self.heads, -1)).unbind(2)
        return [part.transpose(1, 2) for part in parts]


class EncoderLayer(nn.Module):
    def __init__(self, shape: Architecture, dropout: float) -> None:
        super().__init__()
        self.normalize_before = shape.norm == "pre"
        self.dropout = Dropout(dropout)
        self.self_attn = Attention(shape.width, shape.heads)
        self.self_attn_layer_norm = nn.LayerNorm(shape.width)
        self.fc1 = linear(shape.width, shape.feed_forward)
        self.fc2 = linear(shape.feed_forward, shape.width)
        self.final_layer_norm = nn.LayerNorm(shape.width)

    def forward(self, states: Tensor, sight: Sight) -> Tensor:
        return self._feed_forward(self._attend_to_self(states, sight))

    def _attend_to_self(self, states: Tensor, sight: Sight) -> Tensor:
        return self._residual(states, self.self_attn_layer_norm, lambda x: self.self_attn(x, sight))

    def _feed_forward(self, states: Tensor) -> Tensor:
        return self._residual(
            states, self.final_layer_norm, lambda x: self.fc2(self.fc1(x).relu_())
        )

    def _residual(
        self, states: Tensor, norm: Callable[[Tensor], Tensor], block: Callable[[Tensor], Tensor]
    ) -> Tensor:
        change: Tensor = self.dropout(block(norm(states) if self.normalize_before else states))
        return states + change if self.normalize_before else norm(states + change)


class DecoderLayer(EncoderLayer):
    def __init__(self, shape: Architecture, dropout: float) -> None:
        super().__init__(shape, dropout)
        self.encoder_attn = Attention(shape.width, shape.heads)
        self.encoder_attn_layer_norm = nn.LayerNorm(shape.width)

    def forward(  # type: ignore[override]
        self, states: Tensor, sight: Sight, memory: Tensor, sight_of_memory: Sight
    ) -> Tensor:
        states = self._residual(
            self._attend_to_self(states, sight),
            self.encoder_attn_layer_norm,
            lambda x: self.encoder_attn(x, sight_of_memory, memory),
        )
        return self._feed_forward(states)
