"""What a GPU's fast path compiles is written another way for the compiler. A CPU can trace it."""

import torch

from support.models import MODERN
from teachback.config.models import Training
from teachback.training.losses.cross_entropy import cross_entropy
from teachback.training.losses.prediction import Prediction
from teachback.training.model.positions import RotaryAttention, rotations


def assert_the_same_when_compiled(function, values):
    compiled = torch.compile(function, dynamic=True, fullgraph=True, backend="aot_eager")
    results = [each(values.requires_grad_()) for each in (function, compiled)]
    torch.testing.assert_close(*results)
    gradients = (torch.autograd.grad(each.square().mean(), values) for each in results)
    torch.testing.assert_close(*gradients)


def test_the_loss():
    labels, settings = torch.randint(50, (30,), generator=torch.manual_seed(0)), Training()
    assert_the_same_when_compiled(
        lambda logits: cross_entropy(Prediction(logits, labels), settings), torch.randn(30, 50)
    )


def test_rotary_positions():
    attend = RotaryAttention(lambda queries, keys, _: queries + keys, rotations(30, MODERN))
    states = torch.randn(30, MODERN.width, generator=torch.manual_seed(0))
    assert_the_same_when_compiled(lambda x: attend(x, x, x) * x, states)
