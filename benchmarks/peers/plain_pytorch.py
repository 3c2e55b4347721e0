"""torch.nn.Transformer, trained as a careful user would, with nothing compiled.

It has bfloat16, fused attention and fused Adam. Its batches are sorted by length, so they have
little padding, and are on the device before the clock starts.
"""

import json
import random
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from peers.update_log import UpdateLog
from teachback.config.models import Architecture
from teachback.corpus.vocabulary import EOS, PAD, Tokens
from teachback.training.model.positions import sinusoids

_DROPOUT, _SMOOTHING = 0.1, 0.1
_UPDATES = 30  # that differ


class Model(nn.Module):
    def __init__(self, shape: Architecture, pieces: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(pieces, shape.width)
        nn.init.normal_(self.embedding.weight, std=shape.width**-0.5)
        self.positions = nn.Buffer(sinusoids(1024, shape.width))
        sizes = shape.width, shape.heads, shape.encoder_layers, shape.decoder_layers
        self.layers = nn.Transformer(
            *sizes, shape.feed_forward, _DROPOUT, batch_first=True, norm_first=True
        )
        for each in self.layers.modules():  # ours has dropout in neither place
            if isinstance(each, nn.MultiheadAttention):
                each.dropout = 0.0
            elif isinstance(each, nn.TransformerEncoderLayer | nn.TransformerDecoderLayer):
                each.dropout.p = 0.0

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        causal = self.layers.generate_square_subsequent_mask(previous.shape[1], previous.device)
        states = self.layers(
            self._embed(source),
            self._embed(previous),
            tgt_mask=causal,
            tgt_is_causal=True,
            src_key_padding_mask=source == PAD,
            memory_key_padding_mask=source == PAD,
        )
        return F.linear(states, self.embedding.weight)

    def _embed(self, tokens: Tensor) -> Tensor:
        words = self.embedding(tokens) * self.embedding.embedding_dim**0.5
        return F.dropout(words + self.positions[: tokens.shape[1]], _DROPOUT)


def _batches(pairs: list[tuple[Tokens, Tokens]], target_tokens: int) -> Iterator[list[Tensor]]:
    """Sources, labels and the decoder's inputs."""
    copies = -(-_UPDATES * target_tokens // sum(len(y) + 1 for _, y in pairs))
    batches, tokens = [[]], 0
    for source, target in sorted(pairs * copies, key=lambda x: (max(map(len, x)), len(x[1]))):
        if tokens >= target_tokens:
            batches, tokens = [*batches, []], 0
        batches[-1].append(([*source, EOS], [*target, EOS], [EOS, *target]))
        tokens += len(target) + 1
    for batch in random.Random(1).sample(batches[:-1], min(_UPDATES, len(batches) - 1)):
        yield [
            pad_sequence(list(map(torch.tensor, x)), True, PAD) for x in zip(*batch, strict=True)
        ]


def train_and_log(text: str, shape: dict[str, object], pieces: int, target_tokens: int) -> None:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    pairs = list(zip(*json.loads(Path(text).read_text()), strict=True))
    batches = [
        (int((batch[1] != PAD).sum()), [each.to(device) for each in batch])
        for batch in _batches(pairs, target_tokens)
    ]
    model, log = Model(Architecture.model_validate(shape), pieces).to(device), UpdateLog()
    optimiser = torch.optim.Adam(model.parameters(), 1e-4, (0.9, 0.98), fused=True)
    for tokens, (source, labels, previous) in cycle(batches):
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            logits = model(source, previous).flatten(0, 1)
            loss = F.cross_entropy(
                logits, labels.flatten(), ignore_index=PAD, label_smoothing=_SMOOTHING
            )
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        log(tokens)
