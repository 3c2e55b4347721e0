"""Adam, through PyTorch's fused function. Its Optimizer class takes seconds to import."""

from collections.abc import Iterable

import torch
from torch import nn
from torch.optim.adam import adam

BETAS = (0.9, 0.98)
EPSILON = 1e-8


class Adam:
    def __init__(self, parameters: Iterable[nn.Parameter], weight_decay: float) -> None:
        self._parameters = list(parameters)
        self._weight_decay = weight_decay
        self._means = [torch.zeros_like(each) for each in self._parameters]
        self._variances = [torch.zeros_like(each) for each in self._parameters]
        self._steps = [torch.zeros((), device=each.device) for each in self._parameters]

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """Moves the parameters that have a gradient, and clears it."""
        gradients = {
            number: each.grad
            for number, each in enumerate(self._parameters)
            if each.grad is not None
        }
        adam(
            params=[self._parameters[number] for number in gradients],
            grads=list(gradients.values()),
            exp_avgs=[self._means[number] for number in gradients],
            exp_avg_sqs=[self._variances[number] for number in gradients],
            max_exp_avg_sqs=[],
            state_steps=[self._steps[number] for number in gradients],
            fused=True,
            amsgrad=False,
            maximize=False,
            beta1=BETAS[0],
            beta2=BETAS[1],
            eps=EPSILON,
            lr=learning_rate,
            weight_decay=self._weight_decay,
            decoupled_weight_decay=True,
        )
        for parameter in self._parameters:
            parameter.grad = None
