"""Each update's gradient, over all the processes. It tries an update again if that can help."""

from collections import Counter
from collections.abc import Generator
from contextlib import nullcontext
from functools import partial

import numpy as np
import torch
from torch import Tensor

from teachback.training.cuda_graphs import graphs_for
from teachback.training.data.examples import TASKS
from teachback.training.data.loader import Update, Updates, count_by_task
from teachback.training.data.sampler import Sampler
from teachback.training.device import pass_tokens, product_precision
from teachback.training.distributed.gradient_sum import GradientSum
from teachback.training.distributed.process_group import SINGLE_PROCESS, ProcessGroup
from teachback.training.model.transformer import Transformer
from teachback.training.spec import Progress, TrainingContext, TrainingSpec
from teachback.training.update import accumulate_gradients

_SMALLEST_PASS = 128
_SMALLEST_LOSS_SCALE, _UPDATES_TO_DOUBLE_LOSS_SCALE = 1, 2000


class Gradients:
    """Fills `gradient`, of which the model's own are views, for the update after `progress`."""

    def __init__(
        self,
        model: Transformer,
        gradient: Tensor,
        progress: Progress,
        spec: TrainingSpec,
        context: TrainingContext,
        group: ProcessGroup,
    ) -> None:
        self._model, self._gradient, self._progress = model, gradient, progress
        self._spec, self._events, self._group = spec, context.events, group
        self._precision = product_precision(context.runtime, model.shape)
        self._pass_tokens = pass_tokens(context.runtime)
        self._sum = None if group is SINGLE_PROCESS else GradientSum(model)
        # A graph would not run the hooks that sum the gradient.
        self._graphs = None if self._sum else graphs_for(model, self._precision)
        self._updates = self._load_updates()
        self._update: Update

    def fill(self) -> tuple[dict[str, int], Counter[str], Tensor]:
        """Returns the position in each stream, and each task's labels and summed loss."""
        self._update = next(self._updates)
        counts = self._group.sum(count_by_task(self._update.passes))
        is_scaled = self._precision == torch.float16
        losses = self._with_loss_scale(counts) if is_scaled else self._summed(counts, scale=1)
        labels = Counter(dict(zip(TASKS, counts[1].tolist(), strict=True)))
        return self._update.drawn, labels, self._group.sum(losses)

    def close(self) -> None:
        self._updates.close()

    def _with_loss_scale(self, counts: Tensor) -> Tensor:
        """float16 would round small gradients to 0, so the loss is scaled up as far as it goes."""
        progress = self._progress
        if (progress.update + 1) % _UPDATES_TO_DOUBLE_LOSS_SCALE == 0:
            progress.loss_scale *= 2
        while True:
            losses = self._summed(counts, progress.loss_scale)
            self._gradient /= progress.loss_scale
            if self._gradient.isfinite().all() or progress.loss_scale <= _SMALLEST_LOSS_SCALE:
                return losses
            progress.loss_scale /= 2
            self._gradient.zero_()

    def _summed(self, counts: Tensor, scale: float) -> Tensor:
        """If a GPU's memory runs out, the same examples are tried again in smaller passes."""
        while True:
            try:
                losses = self._own_share(counts, scale)
                break
            except torch.OutOfMemoryError:
                self._pass_tokens = min(self._pass_tokens, self._spec.settings.batch_tokens) // 2
                if self._pass_tokens < _SMALLEST_PASS:
                    raise
            self._events.note(f"memory ran out; passes are now {self._pass_tokens:,} tokens")
            self._gradient.zero_()
            self._graphs = None  # they hold memory of their own
            self._updates.close()
            self._updates = self._load_updates()
            self._update = next(self._updates)
        if self._sum:
            self._sum.finish()
        return losses

    def _own_share(self, counts: Tensor, scale: float) -> Tensor:
        settings, passes = self._spec.settings, self._update.passes
        seeds = np.random.SeedSequence((settings.seed, self._progress.update + 1, self._group.rank))
        _seed_dropout(int(seeds.generate_state(1)[0]), self._gradient.device)
        accumulate = partial(
            accumulate_gradients,
            smoothing=settings.label_smoothing,
            precision=self._precision,
            counts=counts,
            loss_scale=scale,
            graphs=self._graphs,
        )
        earlier = accumulate(self._model, passes[:-1])
        with self._sum.last_pass() if self._sum else nullcontext():
            return earlier + accumulate(self._model, passes[-1:])

    def _load_updates(self) -> Generator[Update]:
        """From the next one on."""
        progress, settings = self._progress, self._spec.settings
        sampler = Sampler(
            self._spec.mixture,
            settings.batch_tokens,
            settings.updates,
            settings.seed,
            progress.examples_drawn,
        )
        numbers = range(progress.update + 1, settings.updates + 1)
        updates = Updates(sampler, numbers, self._pass_tokens, self._group, self._precision)
        return updates.prefetched() if self._gradient.is_cuda else updates.__iter__()


def _seed_dropout(seed: int, device: torch.device) -> None:
    """torch.manual_seed would also visit every other kind of device."""
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)
    else:
        torch.default_generator.manual_seed(seed)
