"""Cross-entropy with label smoothing."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from teachback.config.models import Training
from teachback.training.losses.prediction import Prediction


def cross_entropy(predicted: Prediction, settings: Training) -> Tensor:
    logits, smoothing = predicted.logits, settings.label_smoothing
    if torch.compiler.is_compiling():  # it fuses autograd's passes
        return F.cross_entropy(
            logits.float(), predicted.labels, reduction="none", label_smoothing=smoothing
        )
    result: Tensor = _CrossEntropy.apply(logits, predicted, smoothing)  # type: ignore[no-untyped-call]
    return result


class _CrossEntropy(torch.autograd.Function):
    """Its gradient is the prediction less the smoothed label. Autograd takes more passes."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, predicted: Prediction, smoothing: float) -> Tensor:
        ctx.save_for_backward(predicted.detached_probabilities, labels := predicted.labels)
        ctx.smoothing = smoothing
        lead = logits.gather(1, labels[:, None])[:, 0] - logits.sum(1) / logits.shape[1]
        return predicted.detached_nll + smoothing * lead

    @staticmethod
    def backward(ctx: Any, weights: Tensor) -> tuple[Tensor, None, None]:
        probabilities, labels = ctx.saved_tensors
        gradient = probabilities.sub_(ctx.smoothing / probabilities.shape[1])
        gradient[torch.arange(len(labels), device=labels.device), labels] -= 1 - ctx.smoothing
        return gradient.mul_(weights[:, None].to(gradient.dtype)), None, None
