"""Adam over one flat tensor, so that clipping, summing and stepping are one call each.

It uses PyTorch's fused function, because its Optimizer class takes seconds to import.
"""

from collections.abc import Iterable
from functools import reduce

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

BETAS = (0.9, 0.98)
EPSILON = 1e-8
_LONGEST_DOT = 1 << 30  # CUDA refuses 2^31 numbers, and NLLB's 3.3B model has more


def sum_of_squares(vector: Tensor) -> Tensor:
    return reduce(Tensor.add, (part.dot(part) for part in torch.split(vector, _LONGEST_DOT)))


class Adam:
    """The parameters, and their gradients, become views of `weights` and `gradient`."""

    def __init__(
        self, parameters: Iterable[nn.Parameter], weight_decay: float, clip_norm: float | None
    ) -> None:
        parameters = list(parameters)
        self.weights = nn.utils.parameters_to_vector(parameters).detach()
        self.gradient = torch.zeros_like(self.weights)
        sizes = [each.numel() for each in parameters]
        for parameter, weights, gradient in zip(
            parameters, self.weights.split(sizes), self.gradient.split(sizes), strict=True
        ):
            parameter.data = weights.view_as(parameter)
            parameter.grad = gradient.view_as(parameter)
        self._weight_decay, self._clip_norm = weight_decay, clip_norm
        self._means = torch.zeros_like(self.weights)
        self._variances = torch.zeros_like(self.weights)
        self._steps = self.weights.new_zeros(())
        self._for_adam = slice(None)
        # Decay would pull a norm's gain towards 0, and a bias does not overfit.
        self._decayed = [each.data for each in parameters if each.ndim > 1]

    @property
    def state(self) -> dict[str, Tensor]:
        """The tensors themselves: copy into them to restore."""
        return {
            "weights": self.weights,
            "means": self._means,
            "variances": self._variances,
            "steps": self._steps,
        }

    def step(self, learning_rate: float) -> Tensor:
        """Clears the gradient, and returns the norm that it had before clipping."""
        norm = sum_of_squares(self.gradient).sqrt_()
        excess = (norm / self._clip_norm).clamp_(min=1) if self._clip_norm else None
        if self._weight_decay and self._decayed:
            torch._foreach_mul_(self._decayed, 1 - learning_rate * self._weight_decay)
        self._move(learning_rate, excess)
        self.gradient.zero_()
        return norm

    def _move(self, learning_rate: float, excess: Tensor | None) -> None:
        """Clipping divides the gradient by `excess`."""
        adam(
            params=[self.weights[self._for_adam]],
            grads=[self.gradient[self._for_adam]],
            exp_avgs=[self._means[self._for_adam]],
            exp_avg_sqs=[self._variances[self._for_adam]],
            max_exp_avg_sqs=[],
            state_steps=[self._steps],
            grad_scale=excess,
            fused=True,
            amsgrad=False,
            maximize=False,
            beta1=BETAS[0],
            beta2=BETAS[1],
            eps=EPSILON,
            lr=learning_rate,
            weight_decay=0,
        )
