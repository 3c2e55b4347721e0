"""The training loop: update, validate, save, and stop early or when asked."""

import math
import threading
import time
from collections import Counter

import torch

from teachback.errors import Stopped, UserError
from teachback.training.checkpoints import load_state, ranked, save_state, save_tensors
from teachback.training.data.examples import TASKS
from teachback.training.device import product_precision
from teachback.training.distributed.process_group import SINGLE_PROCESS, ProcessGroup
from teachback.training.gradients import Gradients
from teachback.training.model.transformer import Transformer
from teachback.training.optim.adam import sum_of_squares
from teachback.training.optim.muon import optimiser_for
from teachback.training.optim.schedules import learning_rate_at
from teachback.training.spec import Checkpoint, Progress, TrainingContext, TrainingSpec
from teachback.training.stop_request import on_stop_request
from teachback.training.validation import Validator

DIVERGED = "lower learning_rate or raise warmup_updates"
_UPDATES_BETWEEN_WAITS = 50  # for a GPU, which then idles until it is given more work


class Trainer:
    """Starts from the state in the context's `resume`, if there is one."""

    def __init__(
        self,
        model: Transformer,
        spec: TrainingSpec,
        context: TrainingContext,
        group: ProcessGroup = SINGLE_PROCESS,
    ) -> None:
        self._model, self._context, self._group = model, context, group
        self._settings = settings = spec.settings
        self._precision = product_precision(context.runtime, model.shape)
        self._optimiser = optimiser_for(model, settings, self._precision)
        device = model.embedding.device
        # These two stay on the device until they are needed, so that it never waits for us.
        self._losses = torch.zeros(len(TASKS), device=device)  # since the last validation
        self._gradient_norm = torch.zeros(())
        self._progress = progress = load_state(self._tensors(), context.resume)
        self._gradients = Gradients(model, self._optimiser.gradient, progress, spec, context, group)
        self._validate = Validator(spec.dev, context.runtime, device, group)
        self._saved_update, self._saved_at = progress.update, time.monotonic()

    def train(self) -> Progress:
        try:
            return self._train()
        finally:
            self._gradients.close()

    def _train(self) -> Progress:
        progress, settings, events = self._progress, self._settings, self._context.events
        if self._precision != torch.float32:
            events.note(f"training in {str(self._precision).removeprefix('torch.')}")
        if progress.update:
            events.note(f"resuming after update {progress.update:,}")
        stop, left = threading.Event(), settings.updates - progress.update
        with on_stop_request(stop.set), events.progress(left, "updates") as advance:
            while progress.update < settings.updates and not self._is_out_of_patience():
                self._update()
                advance(1)
                is_last = progress.update == settings.updates
                if validates := is_last or progress.update % settings.validate_every == 0:
                    self._measure()
                unsaved_seconds = time.monotonic() - self._saved_at
                must_stop, is_due = self._group.any(
                    stop.is_set(), unsaved_seconds >= self._context.runtime.save_every_seconds
                )
                if validates or is_due or must_stop:
                    self._save()
                if must_stop:
                    raise Stopped(
                        f"stopped, and saved update {progress.update:,}; "
                        "the next run continues from there"
                    )
        return progress

    def _update(self) -> None:
        progress = self._progress
        if self._gradient_norm.is_cpu or progress.update % _UPDATES_BETWEEN_WAITS == 0:
            self._require_finite(self._gradient_norm.item())  # the last update's
        drawn, labels, losses = self._gradients.fill()
        progress.update += 1
        self._losses += losses
        rate = learning_rate_at(progress.update, self._settings)
        self._gradient_norm = self._optimiser.step(rate)
        progress.examples_drawn = drawn
        progress.target_tokens += labels.total()
        progress.label_counts = dict(labels + Counter(progress.label_counts))

    def _measure(self) -> None:
        progress = self._progress
        tokens = sum(progress.label_counts.values())
        point = {
            "learning_rate": learning_rate_at(progress.update, self._settings),
            **self._take_training_losses(),
            **self._validate(self._model),
            **progress.throughput(tokens, progress.seconds + time.monotonic() - self._saved_at),
        }
        self._require_finite(*point.values())
        progress.curve.append({"update": progress.update, **point})
        self._context.events.measure(progress.update, point)
        checkpoint = Checkpoint(update=progress.update, dev_loss=point["dev_loss"])
        progress.best = ranked([*progress.best, checkpoint], self._settings.average_checkpoints)
        progress.last = checkpoint if progress.update == self._settings.updates else None
        if checkpoint in progress.checkpoints and self._group.is_main:
            save_tensors(self._model.state_dict(), checkpoint.file(self._context.resume))

    def _take_training_losses(self) -> dict[str, float]:
        """Nats per label over all tasks, and for each where there are several."""
        sums = dict(zip(TASKS, self._losses.tolist(), strict=True))
        labels = self._progress.label_counts
        self._losses.zero_()
        self._progress.label_counts = {}
        overall = {"train_loss": sum(sums.values()) / sum(labels.values())}
        by_task = {f"train_loss/{task}": sums[task] / labels[task] for task in sorted(labels)}
        return overall | (by_task if len(by_task) > 1 else {})

    def _is_out_of_patience(self) -> bool:
        progress, settings = self._progress, self._settings
        if not progress.best or not settings.patience:
            return False
        waited = progress.update - progress.best[0].update
        return waited >= settings.patience * settings.validate_every

    def _save(self) -> None:
        progress, weights = self._progress, self._optimiser.weights
        self._require_finite(self._gradient_norm.item(), sum_of_squares(weights).item())
        progress.seconds += time.monotonic() - self._saved_at
        if self._group.is_main:
            save_state(self._tensors(), progress, self._context.resume)
        self._group.any(False)  # nobody leaves before rank 0 has written
        self._saved_update, self._saved_at = progress.update, time.monotonic()

    def _tensors(self) -> dict[str, torch.Tensor]:
        return self._optimiser.state | {"losses": self._losses}

    def _require_finite(self, *values: float) -> None:
        if not all(map(math.isfinite, values)):
            kept = f". Update {self._saved_update:,} is kept in {self._context.resume}"
            raise UserError(
                f"training diverged by update {self._progress.update:,}; {DIVERGED}"
                + (kept if self._saved_update else "")
            )
