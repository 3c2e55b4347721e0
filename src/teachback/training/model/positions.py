"""How a model knows where a token is: sinusoids that are added to it, or rotary positions."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from teachback.config.models import Architecture
from teachback.corpus.vocabulary import PAD
from teachback.training.model.layers import Attend

_LONGEST_PERIOD = 10_000


def sinusoids(positions: int, width: int) -> Tensor:
    """fairseq's: all sines, then all cosines, and the first token is at position PAD + 1."""
    half = width // 2
    frequencies = torch.exp(torch.arange(half) * -(math.log(_LONGEST_PERIOD) / (half - 1)))
    angles = torch.arange(PAD + 1, PAD + 1 + positions)[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def rotations(positions: int, shape: Architecture) -> Tensor:
    """[positions, width / 2, 2]: the cosine and sine by which each pair of values turns."""
    depth = shape.width // shape.heads
    frequencies = _LONGEST_PERIOD ** -(torch.arange(0, depth, 2) / depth)
    angles = torch.arange(positions)[:, None] * frequencies.repeat(shape.heads)
    return torch.stack([angles.cos(), angles.sin()], dim=2)


@dataclass(frozen=True)
class RotaryAttention:
    """Su et al. 2021. Once turned, a query and a key meet by their distance alone."""

    attend: Attend
    rotations: Tensor  # of each token

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return self.attend(self._turned(queries), self._turned(keys), values)

    def _turned(self, states: Tensor) -> Tensor:
        pairs = states.float().unflatten(1, (-1, 2))
        if torch.compiler.is_compiling():  # it has no kernels for complex numbers
            (x, y), (cos, sin) = pairs.unbind(2), self.rotations.unbind(2)
            turned = torch.stack([x * cos - y * sin, x * sin + y * cos], dim=2)
        else:
            product = torch.view_as_complex(pairs) * torch.view_as_complex(self.rotations)
            turned = torch.view_as_real(product)
        return turned.flatten(1).to(states.dtype)
