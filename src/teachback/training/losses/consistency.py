"""Two views of a sentence should predict alike: R-Drop (Liang et al. 2021).

With word dropout the views also lack different words, as in SimCut (Gao et al. 2022).
"""

from torch import Tensor

from teachback.config.models import Training
from teachback.training.losses.prediction import Prediction


def consistency(predicted: Prediction, settings: Training) -> Tensor | float:
    """The Kullback-Leibler divergence, as the mean of both ways."""
    if not settings.consistency:
        return 0
    first, second = predicted.log_probabilities
    return settings.consistency / 2 * ((first.exp() - second.exp()) * (first - second)).sum(-1)
