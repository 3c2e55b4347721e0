"""The Transformer's layers, under fairseq's parameter names. States are [tokens, width]."""

import math
from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from teachback.config.models import Architecture
from teachback.training.model.attention import AttentionPattern, attend


class Dropout(nn.Module):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, states: Tensor) -> Tensor:
        if not self.training or not self.rate or states.is_cuda:
            return F.dropout(states, self.rate, self.training)
        # NumPy's generator is faster than PyTorch's, and here each draw decides four values.
        generator = np.random.SFC64(int(torch.randint(1 << 62, ())))
        draws = generator.random_raw(-(-states.numel() // 4)).view(np.uint16)[: states.numel()]
        is_kept = torch.from_numpy((draws >= round(self.rate * (1 << 16))).view(np.uint8))
        return states * is_kept.view_as(states).to(states.dtype).mul_(1 / (1 - self.rate))


def linear(inputs: int, outputs: int, gain: float = 1.0) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.q_proj = linear(width, width, gain=1 / math.sqrt(2))
        self.k_proj = linear(width, width, gain=1 / math.sqrt(2))
        self.v_proj = linear(width, width, gain=1 / math.sqrt(2))
        self.out_proj = linear(width, width)

    def forward(
        self, states: Tensor, pattern: AttentionPattern, memory: Tensor | None = None
    ) -> Tensor:
        memory = states if memory is None else memory
        keys = F.linear(memory, self.k_proj.weight)  # the softmax would cancel its bias
        result: Tensor = self.out_proj(
            attend(self.q_proj(states), keys, self.v_proj(memory), pattern)
        )
        return result


class EncoderLayer(nn.Module):
    def __init__(self, shape: Architecture, dropout: float) -> None:
        super().__init__()
        self.normalize_before = shape.norm == "pre"
        self.dropout = Dropout(dropout)
        self.self_attn = Attention(shape.width)
        self.self_attn_layer_norm = nn.LayerNorm(shape.width)
        self.fc1 = linear(shape.width, shape.feed_forward)
        self.fc2 = linear(shape.feed_forward, shape.width)
        self.final_layer_norm = nn.LayerNorm(shape.width)

    def forward(self, states: Tensor, pattern: AttentionPattern) -> Tensor:
        return self._feed_forward(self._attend_to_self(states, pattern))

    def _attend_to_self(self, states: Tensor, pattern: AttentionPattern) -> Tensor:
        return self._residual(
            states, self.self_attn_layer_norm, lambda x: self.self_attn(x, pattern)
        )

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
        self.encoder_attn = Attention(shape.width)
        self.encoder_attn_layer_norm = nn.LayerNorm(shape.width)

    def forward(  # type: ignore[override]
        self,
        states: Tensor,
        pattern: AttentionPattern,
        memory: Tensor,
        memory_pattern: AttentionPattern,
    ) -> Tensor:
        states = self._residual(
            self._attend_to_self(states, pattern),
            self.encoder_attn_layer_norm,
            lambda x: self.encoder_attn(x, memory_pattern, memory),
        )
        return self._feed_forward(states)
