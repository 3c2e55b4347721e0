"""The output layer and label-smoothed cross-entropy, a chunk of the labels at a time.

Logits are the largest tensor in training: [labels, vocabulary]. Here each chunk's gradient is
taken as soon as its logits exist, so they never all exist at once.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

from teachback.training.data.packing import ROUND_TOKENS

_LOGITS_AT_ONCE = {"cpu": 1 << 24, "cuda": 1 << 29}
_MIN_LABELS_AT_ONCE = 128


def logits(states: Tensor, embedding: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """Chunks of [labels, vocabulary], with the labels that each covers."""
    most = max(_MIN_LABELS_AT_ONCE, _LOGITS_AT_ONCE[states.device.type] // len(embedding))
    chunks = -(-len(states) // most)
    size = -(-len(states) // (chunks * ROUND_TOKENS)) * ROUND_TOKENS
    for start in range(0, len(states), size):
        chunk = slice(start, start + size)
        yield chunk, states[chunk] @ embedding.T


@torch.no_grad()
def output_gradient(
    states: Tensor, embedding: Tensor, labels: Tensor, weights: Tensor, smoothing: float
) -> tuple[Tensor, Tensor]:
    """The weighted loss's gradient at `states`, and each label's plain negative log-likelihood.

    Its gradient at the embedding is added to `embedding.grad`.
    """
    assert embedding.grad is not None
    rows, weights = torch.arange(len(labels), device=labels.device), weights[:, None].float()
    weighted = states * weights
    likelihoods, gradient = weights.new_empty(len(labels)), torch.empty_like(states)
    for chunk, scores in logits(states, embedding):
        if scores.dtype == torch.float16:  # most probabilities are too small for it
            scores = scores.float()
        # The gradient at the logits is the prediction less the smoothed label.
        error = torch.softmax(scores, -1, out=scores)
        at_labels = rows[: len(error)], labels[chunk]  # scatter_ would copy all of it to float32
        likelihoods[chunk] = error[at_labels]
        error[at_labels] -= 1 - smoothing
        gradient[chunk] = error @ embedding
        if torch.is_autocast_enabled(states.device.type):  # which in-place products ignore
            embedding.grad += error.T @ weighted[chunk]
        else:
            embedding.grad.addmm_(error.T, weighted[chunk])
    # The label's uniform part is the same for every token, so it needs no pass over the logits.
    gradient -= smoothing * embedding.mean(0)
    embedding.grad -= smoothing / len(embedding) * weighted.sum(0)
    nll = -likelihoods.clamp_(min=torch.finfo(torch.float32).tiny).log_()
    return gradient.mul_(weights), nll
