"""Adds the gradient of an update's passes to a model's, and sums it over the processes."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from teachback.config.models import Training
from teachback.training.cuda_graphs import graphs_for
from teachback.training.data.examples import TASKS
from teachback.training.data.loader import Pass, count_by_task, idle_pass
from teachback.training.distributed.process_group import SINGLE_PROCESS, ProcessGroup
from teachback.training.losses.criterion import Criterion, LabelWeights, label_weights
from teachback.training.model.transformer import Transformer


class Backward:
    def __init__(
        self,
        model: Transformer,
        settings: Training,
        precision: torch.dtype = torch.float32,
        group: ProcessGroup = SINGLE_PROCESS,
    ) -> None:
        self._device, self._processes = model.embedding.device, group.size
        self._criterion: nn.Module = Criterion(model, settings, precision)
        # A graph would not run the hooks that sum the gradient.
        self.graphs = graphs_for(model, precision) if group is SINGLE_PROCESS else None
        if group is not SINGLE_PROCESS:
            # Buffers never change. MLM uses no decoder, and translation no MLM head.
            self._criterion = DistributedDataParallel(
                self._criterion, broadcast_buffers=False, find_unused_parameters=True
            )

    def __call__(
        self, passes: Sequence[Pass], counts: Tensor | None = None, loss_scale: float = 1
    ) -> Tensor:
        """Returns this process's summed negative log-likelihood for each of TASKS.

        `counts` are those of the whole update. If it raises OutOfMemoryError, nothing has been
        sent, so the update can be tried again.
        """
        weights = label_weights(count_by_task(passes) if counts is None else counts)
        weights *= loss_scale * self._processes  # DistributedDataParallel takes their mean
        passes = passes or [idle_pass()]
        total = torch.zeros(len(TASKS), device=self._device)
        for each in passes:
            if self.graphs:
                total += self.graphs.run(self._one_pass, each, weights)
            else:
                total += self._one_pass(each, weights, is_last=each is passes[-1])
        return total

    def _one_pass(self, one_pass: Pass, weights: LabelWeights, is_last: bool = True) -> Tensor:
        shared = self._criterion if isinstance(self._criterion, DistributedDataParallel) else None
        with shared.no_sync() if shared and not is_last else nullcontext():
            loss, nll = self._criterion(one_pass, weights)
            try:
                loss.backward()
            except torch.OutOfMemoryError as error:
                if shared and is_last:  # part of the gradient may have been sent
                    raise MemoryError from error
                raise
        return cast(Tensor, nll)
