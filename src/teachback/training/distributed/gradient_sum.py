"""Sums the gradient over the processes a layer at a time, while the backward pass goes on.

PyTorch's DDP would not see the output layer's gradient, which the loss adds outside autograd.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain

import torch
import torch.distributed as distributed
from torch import Tensor

from teachback.training.model.transformer import Transformer


class GradientSum:
    """Every process sends the same buckets in the same order, whenever each is ready there."""

    def __init__(self, model: Transformer) -> None:
        layers = reversed([*model.encoder.layers, *model.decoder.layers])
        # Only the matrices: the keys' bias gets no gradient, so its layer would never be ready.
        matrices = ([x for x in y.parameters() if x.requires_grad and x.ndim == 2] for y in layers)
        self._layers: list[list[Tensor]] = [[*each] for each in matrices if each]
        in_layers = set(chain.from_iterable(self._layers))
        rest: list[Tensor] = [
            x for x in model.parameters() if x.requires_grad and x not in in_layers
        ]
        self._buckets = [*self._layers, rest]
        self._sent: list[tuple[Tensor, distributed.Work]] = []

    @contextmanager
    def last_pass(self) -> Iterator[None]:
        """If the pass fails, the update may be tried again: what was sent is a finished copy."""
        ready = set[Tensor]()

        def send_what_is_ready(matrix: Tensor) -> None:
            ready.add(matrix)
            for layer in self._layers[len(self._sent) :]:
                if not ready.issuperset(layer):
                    return
                self._send(layer)

        with ExitStack() as hooks:
            for matrix in chain.from_iterable(self._layers):
                hooks.enter_context(matrix.register_post_accumulate_grad_hook(send_what_is_ready))
            yield

    def finish(self) -> None:
        for bucket in self._buckets[len(self._sent) :]:
            self._send(bucket)
        for bucket, (total, work) in zip(self._buckets, self._sent, strict=True):
            work.wait()
            gradients = _gradients(bucket)
            for gradient, part in zip(
                gradients, total.split(list(map(len, gradients))), strict=True
            ):
                gradient.copy_(part)
        self._sent.clear()

    def _send(self, bucket: list[Tensor]) -> None:
        total = torch.cat(_gradients(bucket))
        self._sent.append((total, distributed.all_reduce(total, async_op=True)))


def _gradients(bucket: list[Tensor]) -> list[Tensor]:
    return [each.grad.view(-1) for each in bucket if each.grad is not None]
