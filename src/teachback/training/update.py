"""The gradient of this process's share of an update."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from teachback.training.cuda_graphs import CudaGraphs, TaskWeights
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
    graphs: CudaGraphs | None = None,
) -> Tensor:
    """Returns the summed negative log-likelihood for each of TASKS.

    With the `counts` of the whole update, the gradients add up to the same however it is shared.
    """
    weights = loss_scale * _label_weights(count_by_task(passes) if counts is None else counts)
    backward = partial(_backward, model, smoothing, precision)
    totals = torch.zeros(len(weights), device=model.embedding.device)
    for each in passes:
        totals += graphs.run(backward, each, weights) if graphs else backward(each, weights)
    return totals[:FILLER]


def _backward(
    model: Transformer,
    smoothing: float,
    precision: torch.dtype,
    one_pass: Pass,
    task_weights: TaskWeights,
) -> Tensor:
    batch, device = one_pass.batch, model.embedding.device
    labels, tasks, weights = on_device(device, batch.labels, one_pass.tasks, task_weights)
    with torch.autocast(device.type, precision, enabled=precision != torch.float32):
        states = model(batch)
        gradient, nll = output_gradient(states, model.embedding, labels, weights[tasks], smoothing)
    # Not states.backward(gradient), whose check of the shapes imports sympy.
    states.flatten().dot(gradient.flatten()).backward()
    return nll.new_zeros(len(weights)).index_add_(0, tasks, nll)


def _label_weights(counts: Tensor) -> TaskWeights:
    """Each task's mean loss per label counts by that task's share of the examples.

    A mean over all labels would all but silence MLM, which predicts few tokens.
    """
    sentences, labels = counts.numpy()
    return np.insert(sentences / sentences.sum() / np.maximum(labels, 1), FILLER, 0)
