"""What a loss is given."""

from collections.abc import Callable

import torch
from torch import Tensor

from teachback.config.models import Training


class Prediction:
    def __init__(self, logits: Tensor, labels: Tensor) -> None:
        self.logits = logits  # [labels, vocabulary]
        self.labels = labels  # [labels]
        # A CPU keeps them in bfloat16, because it would be slow to convert so many.
        is_kept = logits.is_cpu and logits.dtype == torch.bfloat16
        self.detached_probabilities = logits.detach().softmax(
            -1, logits.dtype if is_kept else torch.float32
        )
        own = self.detached_probabilities.gather(1, labels[:, None])[:, 0].float()
        self.detached_nll = -own.clamp(min=torch.finfo(torch.float32).tiny).log()

    @property
    def log_probabilities(self) -> Tensor:
        return self.logits.log_softmax(-1, torch.float32)


Loss = Callable[[Prediction, Training], Tensor]  # a value for each label
