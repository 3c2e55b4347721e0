"""How well a model predicts the dev references."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
import torch

from teachback.training.device import mixed_precision
from teachback.training.examples import Stream
from teachback.training.loss import log_probabilities
from teachback.training.model import Transformer
from teachback.training.packing import Batch, collate, micro_batches


class Validator:
    def __init__(self, streams: Sequence[Stream], batch_tokens: int, device: torch.device) -> None:
        self._device = device
        self._batches: dict[str, list[Batch]] = {}
        rng = np.random.default_rng(0)
        for stream in streams:
            examples = [stream.example(index, rng, progress=1) for index in range(len(stream))]
            self._batches[stream.name] = [
                collate(batch, device) for batch in micro_batches(examples, batch_tokens)
            ]

    @torch.no_grad()
    def __call__(self, model: Transformer) -> dict[str, float]:
        """Nats per token, for each stream, and their mean as `dev_loss`."""
        model.eval()
        with mixed_precision(self._device):
            losses = {
                f"dev_loss/{name}": _mean_loss(model, batches)
                for name, batches in self._batches.items()
            }
        model.train()
        return {"dev_loss": fmean(losses.values())} | (losses if len(losses) > 1 else {})


def _mean_loss(model: Transformer, batches: Sequence[Batch]) -> float:
    total = sum(
        -log_p.gather(1, batch.labels[chunk, None]).sum().item()
        for batch in batches
        for chunk, log_p in log_probabilities(model(batch), model.embedding)
    )
    return total / sum(len(batch.labels) for batch in batches)
