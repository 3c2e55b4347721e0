"""How well a model predicts the dev references."""

from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from teachback.config.models import Runtime
from teachback.training.data.examples import Stream
from teachback.training.data.packed_arrays import Batch, collate, micro_batches
from teachback.training.device import on_device
from teachback.training.distributed.process_group import SINGLE_PROCESS, ProcessGroup
from teachback.training.losses.chunks import chunks
from teachback.training.model.transformer import Transformer

_PASS_TOKENS = 4096

_Measure = Callable[[Tensor, Tensor], Tensor]  # a sum, from logits and their labels


class Validator:
    def __init__(
        self,
        streams: Sequence[Stream],
        runtime: Runtime,
        device: torch.device,
        group: ProcessGroup = SINGLE_PROCESS,
    ) -> None:
        self._device, self._group = device, group
        self._batches: dict[str, list[Batch]] = {}
        self._labels: dict[str, int] = {}
        rng = np.random.default_rng(0)
        for stream in streams:
            examples = [stream.example(index, rng, progress=1) for index in range(len(stream))]
            self._labels[stream.name] = sum(len(example.target) for example in examples)
            parts = micro_batches(group.share(examples), runtime.micro_batch_tokens or _PASS_TOKENS)
            self._batches[stream.name] = list(map(collate, parts))

    def __call__(self, model: Transformer) -> dict[str, float]:
        """Nats per token, for each stream, and their mean as `dev_loss`."""
        losses = {f"dev_loss/{name}": x for name, x in self._means(model, _loss).items()}
        return {"dev_loss": fmean(losses.values())} | (losses if len(losses) > 1 else {})

    def accuracy(self, model: Transformer) -> float:
        """The share of tokens that it finds likeliest. Overconfidence does not lower this."""
        return fmean(self._means(model, _hits).values())

    @torch.no_grad()
    def _means(self, model: Transformer, measure: _Measure) -> dict[str, float]:
        model.eval()
        means = {}
        for name, batches in self._batches.items():
            total = torch.zeros((), device=self._device)
            for batch in batches:
                (labels,) = on_device(self._device, batch.labels)
                for chunk in chunks(states := model(batch), model.embedding):
                    total += measure(states[chunk] @ model.embedding.T, labels[chunk])
            means[name] = self._group.sum(total).item() / self._labels[name]
        model.train()
        return means


def _loss(logits: Tensor, labels: Tensor) -> Tensor:
    return F.cross_entropy(logits, labels, reduction="sum")


def _hits(logits: Tensor, labels: Tensor) -> Tensor:
    return (logits.argmax(1) == labels).sum()
