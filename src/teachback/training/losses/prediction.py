"""What a loss is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from teachback.config.models import Training


@dataclass(frozen=True)
class Prediction:
    logits: Tensor  # [labels, vocabulary]
    labels: Tensor  # [labels]

    @cached_property
    def log_probabilities(self) -> Tensor:
        return self.logits.log_softmax(-1, torch.float32)

    @cached_property
    def detached_probabilities(self) -> Tensor:
        """A CPU keeps them in bfloat16, because it would be slow to convert so many."""
        is_kept = self.logits.is_cpu and self.logits.dtype == torch.bfloat16
        return self.logits.detach().softmax(-1, None if is_kept else torch.float32)

    @cached_property
    def detached_nll(self) -> Tensor:
        """Each label's negative log-likelihood."""
        own = self.detached_probabilities.gather(1, self.labels[:, None])[:, 0].float()
        return -own.clamp(min=torch.finfo().tiny).log()


Loss = Callable[[Prediction, Training], Tensor]  # a value for each label
