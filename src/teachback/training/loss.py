"""The output layer and label-smoothed cross-entropy, a few hundred labels at a time.

Logits are the largest tensor in training: [labels, vocabulary]. Here each chunk's gradient is
taken as soon as its logits exist, so they never all exist at once.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

_LOGITS_AT_ONCE = {"cpu": 1 << 20, "cuda": 1 << 27}
_MIN_LABELS_AT_ONCE = 128


def smoothed_loss(
    states: Tensor, embedding: Tensor, labels: Tensor, weights: Tensor, smoothing: float
) -> tuple[Tensor, Tensor]:
    """The weighted sum to minimise, and each label's plain negative log-likelihood."""
    loss, nll = _SmoothedLoss.apply(  # type: ignore[no-untyped-call]
        states, embedding, labels, weights, smoothing
    )
    return loss, nll


def log_probabilities(states: Tensor, embedding: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """Chunks of [labels, vocabulary], with the labels that each covers."""
    step = max(_MIN_LABELS_AT_ONCE, _LOGITS_AT_ONCE[states.device.type] // len(embedding))
    for start in range(0, len(states), step):
        chunk = slice(start, start + step)
        yield chunk, (states[chunk] @ embedding.T).log_softmax(-1, dtype=torch.float32)


class _SmoothedLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        embedding: Tensor,
        labels: Tensor,
        weights: Tensor,
        smoothing: float,
    ) -> tuple[Tensor, Tensor]:
        labels, weights = labels[:, None], weights[:, None].float()
        nll, uniform_nll = torch.empty_like(weights), torch.empty_like(weights)
        states_gradient, embedding_gradient = torch.empty_like(states), torch.zeros_like(embedding)
        for chunk, log_p in log_probabilities(states, embedding):
            nll[chunk] = -log_p.gather(1, labels[chunk])
            uniform_nll[chunk] = -log_p.mean(1, keepdim=True)
            # The gradient at the logits is the prediction less the smoothed label.
            error = log_p.exp_().sub_(smoothing / len(embedding))
            error.scatter_add_(1, labels[chunk], torch.full_like(nll[chunk], smoothing - 1))
            states_gradient[chunk] = (error @ embedding) * weights[chunk]
            embedding_gradient += error.T @ (states[chunk] * weights[chunk])
        ctx.save_for_backward(states_gradient, embedding_gradient)
        loss = (weights * torch.lerp(nll, uniform_nll, smoothing)).sum()
        nll = nll[:, 0]
        ctx.mark_non_differentiable(nll)
        return loss, nll

    @staticmethod
    def backward(ctx: Any, scale: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        states_gradient, embedding_gradient = ctx.saved_tensors
        return states_gradient * scale, embedding_gradient * scale, None, None, None
