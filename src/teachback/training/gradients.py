"""Each update's gradient, over all the processes. It tries an update again if that can help."""

from collections import Counter
from collections.abc import Generator

import numpy as np
import torch
from torch import Tensor

from teachback.training.backward import Backward
from teachback.training.data.examples import TASKS
from teachback.training.data.loader import Update, Updates, count_by_task
from teachback.training.data.sampler import Sampler
from teachback.training.device import pass_tokens, product_precision
from teachback.training.distributed.process_group import ProcessGroup
from teachback.training.model.transformer import Transformer
from teachback.training.spec import Progress, TrainingContext, TrainingSpec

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
        self._gradient, self._progress = gradient, progress
        self._spec, self._events, self._group = spec, context.events, group
        self._precision = product_precision(context.runtime, model.shape)
        self._pass_tokens = pass_tokens(context.runtime)
        self._backward = Backward(model, spec.settings, self._precision, group)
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
        key = self._spec.settings.seed, self._progress.update + 1, self._group.rank
        while True:
            _seed_dropout(key, self._gradient.device)
            try:
                return self._backward(self._update.passes, counts, scale)
            except torch.OutOfMemoryError:
                self._pass_tokens = min(self._pass_tokens, self._spec.settings.batch_tokens) // 2
                if self._pass_tokens < _SMALLEST_PASS:
                    raise
            self._events.note(f"memory ran out; passes are now {self._pass_tokens:,} tokens")
            self._gradient.zero_()
            self._backward.graphs = None  # they hold memory of their own
            self._updates.close()
            self._updates = self._load_updates()
            self._update = next(self._updates)

    def _load_updates(self) -> Generator[Update]:
        """From the next one on."""
        progress, settings = self._progress, self._spec.settings
        sampler = Sampler(
            self._spec.mixture,
            settings.batch_tokens,
            settings.updates,
            settings.seed,
            progress.examples_drawn,
            settings.concatenation,
        )
        numbers = range(progress.update + 1, settings.updates + 1)
        updates = Updates(sampler, numbers, self._pass_tokens, self._group, self._precision)
        return updates.prefetched() if self._gradient.is_cuda else updates.__iter__()


def _seed_dropout(key: tuple[int, ...], device: torch.device) -> None:
    """torch.manual_seed would also visit every other kind of device."""
    seed = int(np.random.SeedSequence(key).generate_state(1)[0])
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)
    else:
        torch.default_generator.manual_seed(seed)
