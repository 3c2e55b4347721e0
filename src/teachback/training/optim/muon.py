"""Muon (Jordan et al. 2024): each layer's matrix moves by its momentum, made orthogonal.

Steps are scaled as Liu et al. 2025 do, so that one learning rate serves it and Adam.
"""

import math
from collections.abc import Iterator
from itertools import groupby

import torch
from torch import Tensor, nn

from teachback.config.models import Training
from teachback.training.model.transformer import Transformer
from teachback.training.optim.adam import Adam

MOMENTUM = 0.9
_TYPICAL_ADAM_STEP = 0.2  # root mean square, in learning rates
_NEWTON_SCHULZ_STEPS = 4
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


def optimiser_for(model: Transformer, settings: Training, precision: torch.dtype) -> Adam:
    """It freezes the layers that the settings name, and keeps no state for them."""
    model.freeze(settings.frozen_layers)
    if settings.optimizer == "muon":
        return Muon(model, settings.weight_decay, settings.clip_norm, precision)
    return Adam(_learning(model), settings.weight_decay, settings.clip_norm)


def _learning(model: Transformer) -> list[nn.Parameter]:
    return [each for each in model.parameters() if each.requires_grad]


class Muon(Adam):
    """The embedding, the biases and the norms stay with Adam.

    PyTorch's own takes one matrix at a time in bfloat16, which many CPUs only emulate.
    """

    def __init__(
        self,
        model: Transformer,
        weight_decay: float,
        clip_norm: float | None,
        precision: torch.dtype = torch.float32,
    ) -> None:
        others = [x for x in _learning(model) if x.ndim != 2 or x is model.embedding]
        matrices = [x for x in _learning(model) if x.ndim == 2 and x is not model.embedding]
        matrices.sort(key=lambda matrix: matrix.shape)  # so that those of a shape are one tensor
        super().__init__([*others, *matrices], weight_decay, clip_norm)
        self._for_adam = slice(sum(each.numel() for each in others))
        self._decayed = [model.embedding.data]  # the others decay a stack at a time
        # A momentum is too small for float16.
        self._precision = torch.float32 if precision == torch.float16 else precision
        self._stacks = [
            (len(list(same)), *shape) for shape, same in groupby(each.shape for each in matrices)
        ]

    def _move(self, learning_rate: float, excess: Tensor | None) -> None:
        super()._move(learning_rate, excess)
        for weights, gradient, momentum in zip(
            *map(self._as_stacks, (self.weights, self.gradient, self._means)), strict=True
        ):
            if excess is not None:
                gradient /= excess
            momentum.lerp_(gradient, 1 - MOMENTUM)
            nesterovs = gradient.lerp(momentum, MOMENTUM)
            direction = orthogonalised(nesterovs.to(self._precision))
            size = learning_rate * _TYPICAL_ADAM_STEP * math.sqrt(max(weights.shape[1:]))
            weights.mul_(1 - learning_rate * self._weight_decay).sub_(direction, alpha=size)

    def _as_stacks(self, flat: Tensor) -> Iterator[Tensor]:
        parts = flat[self._for_adam.stop :].split(list(map(math.prod, self._stacks)))
        return (part.view(shape) for part, shape in zip(parts, self._stacks, strict=True))


def orthogonalised(matrices: Tensor) -> Tensor:
    """[count, rows, columns], with every singular value that is not tiny brought near to 1."""
    if matrices.shape[1] > matrices.shape[2]:  # the products below are then smaller
        return orthogonalised(matrices.mT).mT
    a, b, c = _NEWTON_SCHULZ
    x: Tensor = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
