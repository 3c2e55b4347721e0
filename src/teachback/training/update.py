"""The gradient of this process's share of an update."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from teachback.training.data.loader import FILLER, Pass, count_by_task
from teachback.training.device import on_device
from teachback.training.model.loss import output_gradient
from teachback.training.model.transformer import Transformer


def accumulate_gradients(
    model: Transformer,
    passes: Sequence[Pass],
    smoothing: float,
    precision: torch.dtype = torch.float32,
    counts: Tensor | None = None,
    loss_scale: float = 1,
) -> Tensor:
    """Returns the summed negative log-likelihood for each of TASKS.

    With the `counts` of the whole update, the gradients add up to the same however it is shared.
    """
    device = model.embedding.device
    by_task = loss_scale * _label_weights(count_by_task(passes) if counts is None else counts)
    totals = torch.zeros(len(by_task), device=device)
    for each in passes:
        labels, weights, tasks = on_device(
            device, each.batch.labels, by_task[each.tasks], each.tasks
        )
        with torch.autocast(device.type, precision, enabled=precision != torch.float32):
            states = model(each.batch)
            gradient, nll = output_gradient(states, model.embedding, labels, weights, smoothing)
        # Not states.backward(gradient), whose check of the shapes imports sympy.
        states.flatten().dot(gradient.flatten()).backward()
        totals.index_add_(0, tasks, nll)
    return totals[:FILLER]


def _label_weights(counts: Tensor) -> NDArray[np.float64]:
    """Each task's mean loss per label counts by that task's share of the examples.

    A mean over all labels would all but silence MLM, which predicts few tokens.
    """
    sentences, labels = counts.numpy()
    return np.insert(sentences / sentences.sum() / np.maximum(labels, 1), FILLER, 0)
