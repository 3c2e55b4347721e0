"""A model with its losses: from a pass to the number that training minimises."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from teachback.config.models import Training
from teachback.training.data.loader import FILLER, Pass
from teachback.training.device import compiled, on_device
from teachback.training.losses.chunks import in_chunks
from teachback.training.losses.cross_entropy import cross_entropy
from teachback.training.losses.prediction import Loss, Prediction
from teachback.training.model.transformer import Transformer

LOSSES: Sequence[Loss] = [cross_entropy]

LabelWeights = NDArray[np.float64]  # for each of TASKS, and for fillers


class Criterion(nn.Module):
    def __init__(self, model: Transformer, settings: Training, precision: torch.dtype) -> None:
        super().__init__()
        self.model, self.settings, self.precision = model, settings, precision

    def forward(self, one_pass: Pass, label_weights: LabelWeights) -> tuple[Tensor, Tensor]:
        """The weighted sum of LOSSES, and each task's summed negative log-likelihood."""
        batch, settings, device = one_pass.batch, self.settings, self.model.embedding.device
        labels, tasks, by_task = on_device(device, batch.labels, one_pass.tasks, label_weights)
        weights, nll = by_task.float()[tasks], torch.zeros(len(by_task), device=device)

        losses = compiled(_losses) if self.model.takes_fast_path(self.precision) else _losses

        def loss(logits: Tensor, chunk: slice) -> Tensor:
            each_labels, own_nll = losses(logits, labels[chunk], settings)
            nll.index_add_(0, tasks[chunk], own_nll)
            return (weights[chunk] * each_labels).sum()

        with torch.autocast(device.type, self.precision, enabled=self.precision != torch.float32):
            states = self.model(batch, settings.word_dropout)
            return in_chunks(loss, states, self.model.embedding), nll[:FILLER]


def _losses(logits: Tensor, labels: Tensor, settings: Training) -> tuple[Tensor, Tensor]:
    """Each label's sum of LOSSES, and its negative log-likelihood."""
    predicted = Prediction(logits, labels)
    each_loss = [each(predicted, settings) for each in LOSSES]
    return sum(each_loss[1:], each_loss[0]), predicted.detached_nll


def label_weights(counts: Tensor) -> LabelWeights:
    """Each task's mean loss per label counts by that task's share of the examples.

    A mean over all labels would all but silence MLM, which predicts few tokens. With the counts
    of a whole update, the gradients add up to the same however it is shared out.
    """
    sentences, labels = counts.numpy()
    return np.insert(sentences / sentences.sum() / np.maximum(labels, 1), FILLER, 0)
