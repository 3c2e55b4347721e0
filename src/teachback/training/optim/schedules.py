"""Values that change over training."""

import math

from teachback.config.base import Ramp
from teachback.config.models import Training


def value_at(ramp: Ramp, progress: float) -> float:
    if isinstance(ramp, list):
        start, end = ramp
        return start + (end - start) * progress
    return ramp


def progress_at(update: int, updates: int) -> float:
    """0 at update 1, and 1 at the last."""
    return (update - 1) / max(1, updates - 1)


def learning_rate_at(update: int, training: Training) -> float:
    peak, warmup = training.learning_rate, training.warmup_updates
    if update <= warmup:
        return peak * update / warmup
    if training.decay == "inverse_sqrt":
        return peak * math.sqrt(max(1, warmup) / update)
    return peak * (training.updates + 1 - update) / (training.updates - warmup)
