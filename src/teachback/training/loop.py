"""The training loop: update, validate, stop early, and end on the best weights."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from teachback.config.models import Training
from teachback.errors import UserError
from teachback.events import Events
from teachback.training.checkpoints import BestCheckpoints, Checkpoint, average
from teachback.training.device import mixed_precision
from teachback.training.examples import Example, Stream
from teachback.training.loss import smoothed_loss
from teachback.training.mixture import Mixture
from teachback.training.model import Transformer
from teachback.training.optimiser import Adam
from teachback.training.packing import collate, micro_batches
from teachback.training.sampler import Sampler
from teachback.training.schedules import learning_rate_at
from teachback.training.validation import Validator


@dataclass(frozen=True)
class Outcome:
    updates: int
    stopped_early: bool
    averaged_updates: list[int]
    dev_loss: float
    target_tokens: int
    examples_drawn: dict[str, int]
    curve: list[dict[str, float]]


class TaskLosses:
    """Each task's negative log-likelihood, summed on the device until it is asked for."""

    def __init__(self) -> None:
        self._sums: dict[str, Tensor | float] = {}
        self._labels: Counter[str] = Counter()

    def add(self, task: str, total: Tensor, labels: int) -> None:
        self._sums[task] = self._sums.get(task, 0.0) + total
        self._labels[task] += labels

    def means(self) -> dict[str, float]:
        """Nats per label over all tasks, and for each where there are several."""
        overall = {"train_loss": float(sum(self._sums.values())) / self._labels.total()}
        by_task = {
            f"train_loss/{task}": float(total) / self._labels[task]
            for task, total in sorted(self._sums.items())
        }
        return overall | (by_task if len(by_task) > 1 else {})


def train(
    model: Transformer,
    mixture: Mixture,
    dev: Sequence[Stream],
    settings: Training,
    micro_batch_tokens: int,
    scratch: Path,
    events: Events,
) -> Outcome:
    """Leaves `model` with the weights that did best on `dev`."""
    sampler = Sampler(mixture, settings.batch_tokens, settings.updates, settings.seed)
    optimiser = Adam(model.parameters(), settings.weight_decay)
    validate = Validator(dev, micro_batch_tokens, model.embedding.device)
    best = BestCheckpoints(scratch, settings.average_checkpoints)
    curve: list[dict[str, float]] = []
    losses, target_tokens = TaskLosses(), 0

    model.train()
    with events.progress(settings.updates, "updates") as advance:
        for update, examples in enumerate(sampler, 1):
            torch.manual_seed(_dropout_seed(settings.seed, update))
            accumulate_gradients(
                model, examples, settings.label_smoothing, micro_batch_tokens, losses
            )
            if settings.clip_norm:
                torch.nn.utils.clip_grad_norm_(model.parameters(), settings.clip_norm, foreach=True)
            learning_rate = learning_rate_at(update, settings)
            optimiser.step(learning_rate)
            target_tokens += sum(len(example.target) for example in examples)
            advance(1)
            if update % settings.validate_every and update < settings.updates:
                continue

            point = {"learning_rate": learning_rate, **losses.means(), **validate(model)}
            _require_finite(point, update)
            losses = TaskLosses()
            curve.append({"update": update, **point})
            events.measure(update, point)
            best.offer(model, update, point["dev_loss"])
            validations_since_best = (update - best.kept[0].update) // settings.validate_every
            if settings.patience and validations_since_best >= settings.patience:
                break

    averaged, dev_loss = _load_best_average(model, best.kept, validate)
    return Outcome(
        updates=update,
        stopped_early=update < settings.updates,
        averaged_updates=sorted(checkpoint.update for checkpoint in averaged),
        dev_loss=dev_loss,
        target_tokens=target_tokens,
        examples_drawn=dict(sampler.drawn),
        curve=curve,
    )


def accumulate_gradients(
    model: Transformer,
    examples: Sequence[Example],
    smoothing: float,
    micro_batch_tokens: int,
    losses: TaskLosses,
) -> None:
    """The same gradient, however the examples are split into passes.

    Each task's mean loss per label counts by that task's share of the examples. A mean over all
    labels would all but silence MLM, which predicts few tokens.
    """
    sentences = Counter(example.task for example in examples)
    labels: Counter[str] = Counter()
    for example in examples:
        labels[example.task] += len(example.target)
    weight = {task: sentences[task] / len(examples) / labels[task] for task in sentences}

    device = model.embedding.device
    for part in micro_batches(examples, micro_batch_tokens):
        batch = collate(part, device)
        weights = batch.per_label([weight[example.task] for example in part])
        with mixed_precision(device):
            loss, nll = smoothed_loss(
                model(batch), model.embedding, batch.labels, weights, smoothing
            )
        loss.backward()
        for task in {example.task for example in part}:
            of_task = batch.per_label([example.task == task for example in part])
            count = sum(len(example.target) for example in part if example.task == task)
            losses.add(task, (nll * of_task).sum(), count)


def _dropout_seed(seed: int, update: int) -> int:
    return int(np.random.SeedSequence((seed, update)).generate_state(1)[0])


def _require_finite(point: dict[str, float], update: int) -> None:
    if not all(map(math.isfinite, point.values())):
        raise UserError(
            f"training diverged by update {update}; lower learning_rate or raise warmup_updates"
        )


def _load_best_average(
    model: Transformer, ranked: list[Checkpoint], validate: Validator
) -> tuple[list[Checkpoint], float]:
    """Averages the best 1, 2, ... checkpoints and keeps the average that does best on dev."""
    dev_losses = [ranked[0].dev_loss]
    for count in range(2, len(ranked) + 1):
        model.load_state_dict(average(ranked[:count]))
        dev_losses.append(validate(model)["dev_loss"])
    chosen = ranked[: dev_losses.index(min(dev_losses)) + 1]
    model.load_state_dict(average(chosen))
    return chosen, min(dev_losses)
