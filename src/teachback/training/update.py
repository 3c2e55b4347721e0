"""One update's gradient: the same however its examples are shared among processes and passes."""

from bisect import insort
from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor

from teachback.training.data.examples import TASKS, Example
from teachback.training.data.packing import collate, filler_for, micro_batches
from teachback.training.distributed.process_group import ProcessGroup
from teachback.training.model.loss import output_gradient
from teachback.training.model.transformer import Transformer


def accumulate_gradients(
    model: Transformer,
    examples: Sequence[Example],
    smoothing: float,
    micro_batch_tokens: int,
    group: ProcessGroup,
    precision: torch.dtype = torch.float32,
) -> Tensor:
    """Adds this process's share. Returns its summed negative log-likelihood for each of TASKS.

    Each task's mean loss per label counts by that task's share of the examples. A mean over all
    labels would all but silence MLM, which predicts few tokens.
    """
    sentences, labels = Counter(example.task for example in examples), count_labels(examples)
    weight = {task: sentences[task] / len(examples) / labels[task] for task in sentences}

    device, is_mixed = model.embedding.device, precision != torch.float32
    totals = torch.zeros(len(TASKS), device=device)
    by_cost = sorted(examples, key=lambda example: (example.task, example.size))
    for part in micro_batches(group.share(by_cost), micro_batch_tokens):
        # A CPU compiles and keeps a bfloat16 kernel for each shape, so there had better be few.
        if filler := filler_for(part) if is_mixed else None:
            insort(part, filler, key=lambda example: -example.size)
        batch = collate(part, device)
        weights = batch.per_label([0 if each is filler else weight[each.task] for each in part])
        with torch.autocast(device.type, torch.bfloat16, enabled=is_mixed):
            states = model(batch)
            gradient, nll = output_gradient(
                states, model.embedding, batch.labels, weights, smoothing
            )
        # Not states.backward(gradient), whose check of the shapes imports sympy.
        states.flatten().dot(gradient.flatten()).backward()
        tasks = batch.per_label([TASKS.index(example.task) for example in part])
        totals.index_add_(0, tasks, nll.masked_fill_(weights == 0, 0))
    return totals


def count_labels(examples: Sequence[Example]) -> Counter[str]:
    labels: Counter[str] = Counter()
    for example in examples:
        labels[example.task] += len(example.target)
    return labels
