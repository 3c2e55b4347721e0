"""The output layer and any loss on it, a chunk of the labels at a time.

Logits are the largest tensor in training: [labels, vocabulary]. Here each chunk's gradient is
taken as soon as its loss exists, so they never all exist at once.
"""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from teachback.training.data.packed_arrays import ROUND_TOKENS, round_up
from teachback.training.model.layers import autocast_precision

_LOGITS_AT_ONCE = {"cpu": 1 << 20, "cuda": 1 << 28}  # on a CPU, what stays in its cache
# A CPU converts the whole table for each such chunk. Any larger, glibc would not reuse the memory.
_BFLOAT16_LOGITS_AT_ONCE = 15 << 20
_MIN_LABELS_AT_ONCE = 128


def chunks(states: Tensor, embedding: Tensor) -> Iterator[slice]:
    """Of the labels, in even sizes."""
    labels, most = len(states), _LOGITS_AT_ONCE[states.device.type]
    if states.is_cpu and autocast_precision(states.device) == torch.bfloat16:
        most = _BFLOAT16_LOGITS_AT_ONCE
    count = -(-labels * len(embedding) // most)
    size = round_up(max(_MIN_LABELS_AT_ONCE, -(-labels // count)), ROUND_TOKENS)
    return (slice(start, start + size) for start in range(0, labels, size))


def in_chunks(loss: Callable[[Tensor, slice], Tensor], states: Tensor, embedding: Tensor) -> Tensor:
    """The sum of `loss(logits, chunk)`, which can be differentiated like any other."""
    table, total = embedding.detach().requires_grad_(), torch.zeros((), device=states.device)
    at_states = torch.empty_like(states)
    for chunk in chunks(states, embedding):
        own = states[chunk].detach().requires_grad_()
        (value := loss(own @ table.T, chunk)).backward()
        total += value.detach()
        assert own.grad is not None
        at_states[chunk] = own.grad
    result: Tensor = _KnownGradient.apply(total, states, embedding, at_states, table.grad)  # type: ignore[no-untyped-call]
    return result


class _KnownGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, value: Tensor, *inputs_then_gradients: Tensor) -> Tensor:
        ctx.save_for_backward(*inputs_then_gradients[2:])
        return value.clone()

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return None, *(scale * each for each in ctx.saved_tensors), None, None
