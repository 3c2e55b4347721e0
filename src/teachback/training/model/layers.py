"""The Transformer's layers, under fairseq's parameter names. States are [tokens, width]."""

import math
from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from teachback.config.models import Architecture

# From queries, keys and values. It knows which keys each query may see.
Attend = Callable[[Tensor, Tensor, Tensor], Tensor]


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


def autocast_precision(device: torch.device) -> torch.dtype:
    is_mixed = torch.is_autocast_enabled(device.type)
    return torch.get_autocast_dtype(device.type) if is_mixed else torch.float32


def for_products(states: Tensor) -> Tensor:
    """Autocast would convert them again for each product that reads them."""
    return states.to(autocast_precision(states.device))


class Attention(nn.Module):
    """The keys' bias does not learn: the softmax cancels it, so Adam would only amplify noise."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.q_proj = linear(width, width, gain=1 / math.sqrt(2))
        self.k_proj = linear(width, width, gain=1 / math.sqrt(2))
        self.v_proj = linear(width, width, gain=1 / math.sqrt(2))
        self.out_proj = linear(width, width)

    def forward(self, states: Tensor, attend: Attend, memory: Tensor | None = None) -> Tensor:
        q, k, v = self.q_proj, self.k_proj, self.v_proj
        if memory is None:
            inputs = self._project(states, q, k, v)
        else:
            inputs = [q(states), *self._project(memory, k, v)]
        result: Tensor = self.out_proj(attend(*inputs))
        return result

    def _project(self, states: Tensor, *layers: nn.Linear) -> list[Tensor]:
        """As one product."""
        biases = [each.bias.detach() if each is self.k_proj else each.bias for each in layers]
        weight = torch.cat([each.weight for each in layers])
        return list(F.linear(states, weight, torch.cat(biases)).chunk(len(layers), dim=1))


class EncoderLayer(nn.Module):
    def __init__(self, shape: Architecture, dropout: float) -> None:
        super().__init__()
        self.normalize_before = shape.norm == "pre"
        self.dropout = Dropout(dropout)
        self.self_attn = Attention(shape.width)
        self.self_attn_layer_norm = nn.LayerNorm(shape.width)
        self.fc1 = linear(shape.width, shape.feed_forward)
        is_gated = shape.activation == "swiglu"
        self.gate = linear(shape.width, shape.feed_forward) if is_gated else None
        self.fc2 = linear(shape.feed_forward, shape.width)
        self.final_layer_norm = nn.LayerNorm(shape.width)

    def forward(self, states: Tensor, attend: Attend) -> Tensor:
        return self._feed_forward(self._attend_to_self(states, attend))

    def _attend_to_self(self, states: Tensor, attend: Attend) -> Tensor:
        return self._residual(
            states, self.self_attn_layer_norm, lambda x: self.self_attn(x, attend)
        )

    def _feed_forward(self, states: Tensor) -> Tensor:
        return self._residual(states, self.final_layer_norm, lambda x: self.fc2(self._hidden(x)))

    def _hidden(self, states: Tensor) -> Tensor:
        hidden: Tensor = self.fc1(states := for_products(states))
        return F.silu(self.gate(states)) * hidden if self.gate else hidden.relu_()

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
        attend: Attend,
        memory: Tensor,
        attend_to_memory: Attend,
    ) -> Tensor:
        states = self._residual(
            self._attend_to_self(states, attend),
            self.encoder_attn_layer_norm,
            lambda x: self.encoder_attn(x, attend_to_memory, memory),
        )
        return self._feed_forward(states)
