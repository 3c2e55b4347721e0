"""Replays small passes as CUDA graphs: a GPU ends their kernels faster than Python starts them.

A graph has fixed shapes, so passes are padded to a few sizes, and each size is captured once.
"""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from teachback.corpus.vocabulary import EOS
from teachback.training.data.examples import Indices
from teachback.training.data.loader import FILLER, Pass
from teachback.training.data.packed_arrays import Batch, Packed, round_up
from teachback.training.losses.criterion import LabelWeights
from teachback.training.model.attention import longest_for_kernel
from teachback.training.model.transformer import Transformer

_Backward = Callable[[Pass, LabelWeights], Tensor]  # adds to the gradient, and returns the losses

_MOST_TOKENS = 20_000  # a larger pass keeps the GPU busy anyway
_TOKEN_STEP, _SENTENCE_STEP, _FEWEST_FILLERS = 512, 64, 32


def graphs_for(model: Transformer, precision: torch.dtype) -> "CudaGraphs | None":
    """Attention in blocks has other shapes in every pass, and checkpointing reads the generator."""
    is_fixed = model.takes_fast_path(precision) and not model.runtime.activation_checkpointing
    return CudaGraphs() if is_fixed else None


class CudaGraphs:
    def __init__(self) -> None:
        self._graphs: dict[tuple[int, ...], _Graph] = {}
        self._pool = torch.cuda.graph_pool_handle()  # they run one at a time

    def run(self, backward: _Backward, one_pass: Pass, weights: LabelWeights) -> Tensor:
        """`backward` must be the same each time. The next call overwrites the result."""
        if len(one_pass.batch.source.tokens) > _MOST_TOKENS:
            return backward(one_pass, weights)
        one_pass = padded(one_pass)
        if graph := self._graphs.get(shape := shape_of(one_pass.batch)):
            return graph.replay(one_pass, weights)
        losses = backward(one_pass, weights)  # which also loads what a capture may not
        self._graphs[shape] = _Graph(backward, one_pass, weights, self._pool)
        return losses


class _Graph:
    """It begins by copying its inputs from pinned memory, so a replay has only to refill that."""

    def __init__(
        self, backward: _Backward, one_pass: Pass, weights: LabelWeights, pool: Any
    ) -> None:
        pinned = {id(x): torch.tensor(x).pin_memory().numpy() for x in _arrays(one_pass, weights)}
        self._inputs = deepcopy((one_pass, weights), memo=pinned)
        self._graph, self._has_ended = torch.cuda.CUDAGraph(), torch.cuda.Event()
        with torch.cuda.graph(self._graph, pool):
            self._losses = backward(*self._inputs)

    def replay(self, one_pass: Pass, weights: LabelWeights) -> Tensor:
        self._has_ended.synchronize()
        for pinned, array in zip(_arrays(*self._inputs), _arrays(one_pass, weights), strict=True):
            pinned[:] = array
        self._graph.replay()
        self._has_ended.record()
        return self._losses


def _arrays(one_pass: Pass, weights: LabelWeights) -> Iterator[NDArray[Any]]:
    batch = one_pass.batch
    yield from (weights, one_pass.tasks, batch.labels)
    for side in _sides(batch):
        yield from (side.tokens, side.positions, side.lengths)
    if batch.masked is not None:
        yield batch.masked


def _sides(batch: Batch) -> list[Packed]:
    return [batch.source, batch.previous] if batch.previous else [batch.source]


def shape_of(batch: Batch) -> tuple[int, ...]:
    """Of a padded batch: all that decides which kernels it starts."""
    longest = (longest_for_kernel(side.lengths) for side in _sides(batch))
    return len(batch.source.tokens), len(batch.source.lengths), *longest


def padded(one_pass: Pass) -> Pass:
    """With filler sentences that bring each side, and the labels, to the same round size."""
    batch = one_pass.batch
    sentences = len(batch.source.lengths)
    fillers = round_up(sentences + _FEWEST_FILLERS, _SENTENCE_STEP) - sentences
    size = round_up(max(len(batch.source.tokens), len(batch.labels)) + fillers, _TOKEN_STEP)

    def extended(values: Indices, filler: int) -> Indices:
        return np.concatenate([values, np.full(size - len(values), filler)])

    def with_fillers(side: Packed) -> Packed:
        lengths = np.diff(np.arange(fillers + 1) * (size - len(side.tokens)) // fillers)
        tokens, positions = extended(side.tokens, EOS), extended(side.positions, 0)
        return Packed(tokens, positions, np.concatenate([side.lengths, lengths]))

    batch = Batch(
        source=with_fillers(batch.source),
        labels=extended(batch.labels, EOS),
        previous=batch.previous and with_fillers(batch.previous),
        masked=None if batch.masked is None else extended(batch.masked, 0),
    )
    return replace(one_pass, batch=batch, tasks=extended(one_pass.tasks, FILLER))
