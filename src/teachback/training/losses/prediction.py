"""What a loss is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch.nn.functional as F
from torch import Tensor

from teachback.config.models import Training


@dataclass(frozen=True)
class Prediction:
    log_probabilities: Tensor  # [labels, vocabulary]
    labels: Tensor  # [labels]

    @cached_property
    def nll(self) -> Tensor:
        """Each label's negative log-likelihood."""
        return F.nll_loss(self.log_probabilities, self.labels, reduction="none")


Loss = Callable[[Prediction, Training], Tensor]  # a value for each label
