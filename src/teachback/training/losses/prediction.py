"""What a loss is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch.nn.functional as F
from torch import Tensor

from teachback.config.models import Training


@dataclass(frozen=True)
class Prediction:
    """Of some labels. Each view is a pass over the same sentences, with dropout of its own."""

    log_probabilities: Tensor  # [views, labels, vocabulary]
    labels: Tensor  # [labels]

    @cached_property
    def nll(self) -> Tensor:
        """[labels]: the negative log-likelihood, as the mean of the views."""
        views = len(self.log_probabilities)
        rows, labels = self.log_probabilities.flatten(0, 1), self.labels.repeat(views)
        return F.nll_loss(rows, labels, reduction="none").view(views, -1).mean(0)


# A value for each label, or 0 where the settings switch it off. Autograd finds its gradient.
Loss = Callable[[Prediction, Training], Tensor | float]
