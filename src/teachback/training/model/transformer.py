"""An encoder-decoder Transformer with one embedding table, laid out as fairseq's is."""

import math
from collections.abc import Callable
from functools import partial
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from teachback.config.models import Architecture, Runtime
from teachback.training.data.packed_arrays import Batch, Packed
from teachback.training.device import compiled, on_device, prepare_device
from teachback.training.model.attention import has_flash_attention, in_flash, in_rows
from teachback.training.model.layers import (
    Attend,
    DecoderLayer,
    Dropout,
    EncoderLayer,
    autocast_precision,
    for_products,
    linear,
)
from teachback.training.model.positions import RotaryAttention, rotations, sinusoids

_Call = Callable[..., Tensor]  # of a layer, on its inputs


def _call(layer: nn.Module, *inputs: Attend | Tensor) -> Tensor:
    result: Tensor = layer(*inputs)
    return result


class Stack(nn.Module):
    def __init__(self, layers: list[nn.Module], shape: Architecture) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)
        self.layer_norm = nn.LayerNorm(shape.width) if shape.norm == "pre" else nn.Identity()

    def forward(self, states: Tensor, *context: Attend | Tensor, call: _Call) -> Tensor:
        for layer in self.layers:
            states = call(layer, states, *context)
        result: Tensor = self.layer_norm(states)
        return result


class Encoder(Stack):
    def __init__(self, shape: Architecture, vocabulary_size: int, dropout: float) -> None:
        super().__init__([EncoderLayer(shape, dropout) for _ in range(shape.encoder_layers)], shape)
        self.embed_tokens = nn.Embedding(vocabulary_size, shape.width)
        nn.init.normal_(self.embed_tokens.weight, std=shape.width**-0.5)


class MaskedWordHead(nn.Module):
    """Only masked language modelling uses it. Translation leaves it behind."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.dense = linear(width, width)
        self.layer_norm = nn.LayerNorm(width)

    def forward(self, states: Tensor) -> Tensor:
        result: Tensor = self.layer_norm(F.gelu(self.dense(states)))
        return result


class Transformer(nn.Module):
    def __init__(
        self, shape: Architecture, vocabulary_size: int, dropout: float, positions: int
    ) -> None:
        super().__init__()
        self.shape, self.runtime = shape, Runtime()
        self.encoder = Encoder(shape, vocabulary_size, dropout)
        self.decoder = Stack(
            [DecoderLayer(shape, dropout) for _ in range(shape.decoder_layers)], shape
        )
        self.mlm_head = MaskedWordHead(shape.width)
        self.dropout = Dropout(dropout)
        self.is_rotary = shape.positions == "rotary"
        table = rotations(positions, shape) if self.is_rotary else sinusoids(positions, shape.width)
        self.positions = nn.Buffer(table, persistent=False)

    def placed(self, runtime: Runtime) -> Self:
        """On the runtime's device, and with its choice of kernels."""
        self.runtime = runtime
        return self.to(prepare_device(runtime))

    def freeze(self, layers: int) -> None:
        """The lowest of each stack. The embedding always learns, since it may have new pieces."""
        for stack in (self.encoder, self.decoder):
            stack.layers[:layers].requires_grad_(False)

    @property
    def embedding(self) -> Tensor:
        """[vocabulary, width]. It is the output projection too."""
        return self.encoder.embed_tokens.weight

    def takes_fast_path(self, precision: torch.dtype) -> bool:
        depth = self.shape.width // self.shape.heads
        return self.runtime.fast_path and has_flash_attention(
            self.embedding.device, precision, depth
        )

    def forward(self, batch: Batch, word_dropout: float = 0) -> Tensor:
        """The state from which each of the batch's labels is predicted: [labels, width]."""
        is_fast = self.takes_fast_path(autocast_precision(self.embedding.device))
        to_source, to_past, to_memory = (in_flash if is_fast else in_rows)(
            batch, self.shape.heads, self.embedding.device
        )
        # A layer at a time, so that a deep model compiles as quickly as a shallow one.
        call: _Call = compiled(_call) if is_fast else _call
        if self.runtime.activation_checkpointing and self.training:
            call = partial(checkpoint, call, use_reentrant=False)
        memory = self.encoder(*self._embed(batch.source, to_source, word_dropout), call=call)
        if batch.previous is None:
            assert batch.masked is not None
            (masked,) = on_device(memory.device, batch.masked)
            at_masks: Tensor = self.mlm_head(memory.index_select(0, masked))
            return at_masks
        previous = self._embed(batch.previous, to_past, word_dropout)
        decoded: Tensor = self.decoder(*previous, for_products(memory), to_memory, call=call)
        return decoded

    def _embed(self, packed: Packed, attend: Attend, word_dropout: float) -> tuple[Tensor, Attend]:
        """The first states and their self-attention, one of which is given the positions."""
        tokens, positions = on_device(self.embedding.device, packed.tokens, packed.positions)
        # A dense gradient is as large as the table, which a CPU is slow to clear and add.
        words = F.embedding(tokens, self.embedding, sparse=tokens.is_cpu)
        if word_dropout:  # never the first, which may say what language to write
            draws = torch.rand(len(words), device=words.device)
            words = words * ((draws >= word_dropout) | (positions == 0))[:, None]
        places, scale = self.positions.index_select(0, positions), math.sqrt(self.shape.width)
        if self.is_rotary:
            return self.dropout(words * scale), RotaryAttention(attend, places)
        return self.dropout(places.add(words, alpha=scale)), attend
