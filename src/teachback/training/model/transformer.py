"""An encoder-decoder Transformer with one embedding table, laid out as fairseq's is."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from teachback.config.models import Architecture
from teachback.corpus.vocabulary import PAD
from teachback.training.data.packing import Batch, Packed
from teachback.training.model.attention import AttentionPattern, Blocks, block_starts
from teachback.training.model.layers import DecoderLayer, Dropout, EncoderLayer, linear


def sinusoids(positions: int, width: int) -> Tensor:
    """fairseq's: all sines, then all cosines, and the first token is at position PAD + 1."""
    half = width // 2
    frequencies = torch.exp(torch.arange(half) * -(math.log(10_000) / (half - 1)))
    angles = torch.arange(PAD + 1, PAD + 1 + positions)[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=1)


class Stack(nn.Module):
    def __init__(self, layers: list[nn.Module], shape: Architecture) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)
        self.layer_norm = nn.LayerNorm(shape.width) if shape.norm == "pre" else nn.Identity()

    def forward(self, states: Tensor, *context: AttentionPattern | Tensor) -> Tensor:
        for layer in self.layers:
            states = layer(states, *context)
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
        self.shape = shape
        self.encoder = Encoder(shape, vocabulary_size, dropout)
        self.decoder = Stack(
            [DecoderLayer(shape, dropout) for _ in range(shape.decoder_layers)], shape
        )
        self.mlm_head = MaskedWordHead(shape.width)
        self.dropout = Dropout(dropout)
        self.sinusoids = nn.Buffer(sinusoids(positions, shape.width), persistent=False)

    @property
    def embedding(self) -> Tensor:
        """[vocabulary, width]. It is the output projection too."""
        return self.encoder.embed_tokens.weight

    def forward(self, batch: Batch) -> Tensor:
        """The state from which each of the batch's labels is predicted: [labels, width]."""
        heads, device = self.shape.heads, batch.labels.device
        starts = block_starts(batch.sizes, self.shape.width, device)
        source = Blocks(batch.source.lengths, starts, heads, device)
        memory = self.encoder(self._embed(batch.source), AttentionPattern.whole(source, source))
        if batch.previous is None:
            at_masks: Tensor = self.mlm_head(memory[batch.masked])
            return at_masks
        target = Blocks(batch.previous.lengths, starts, heads, device)
        decoded: Tensor = self.decoder(
            self._embed(batch.previous),
            AttentionPattern.causal(target),
            memory,
            AttentionPattern.whole(target, source),
        )
        return decoded

    def _embed(self, packed: Packed) -> Tensor:
        # A dense gradient would be as large as the table, for the few rows that are used.
        words = F.embedding(packed.tokens, self.embedding, sparse=True)
        positions = self.sinusoids.index_select(0, packed.positions)
        result: Tensor = self.dropout(positions.add(words, alpha=math.sqrt(self.shape.width)))
        return result
