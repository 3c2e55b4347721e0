"""The gradient of this process's share of an update."""

from collections.abc import Iterable

import torch
from torch import Tensor

from teachback.training.data.examples import TASKS
from teachback.training.data.loader import Pass
from teachback.training.device import on_device
from teachback.training.model.loss import output_gradient
from teachback.training.model.transformer import Transformer


def accumulate_gradients(
    model: Transformer,
    passes: Iterable[Pass],
    smoothing: float,
    precision: torch.dtype = torch.float32,
) -> Tensor:
    """Returns the summed negative log-likelihood for each of TASKS."""
    device = model.embedding.device
    totals = torch.zeros(len(TASKS), device=device)
    for each in passes:
        labels, weights, tasks = on_device(device, each.batch.labels, each.weights, each.tasks)
        with torch.autocast(device.type, torch.bfloat16, enabled=precision != torch.float32):
            states = model(each.batch)
            gradient, nll = output_gradient(states, model.embedding, labels, weights, smoothing)
        # Not states.backward(gradient), whose check of the shapes imports sympy.
        states.flatten().dot(gradient.flatten()).backward()
        totals.index_add_(0, tasks, nll.masked_fill_(weights == 0, 0))
    return totals
