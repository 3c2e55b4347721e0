"""Cross-entropy with label smoothing."""

from torch import Tensor

from teachback.config.models import Training
from teachback.training.losses.prediction import Prediction


def cross_entropy(predicted: Prediction, settings: Training) -> Tensor:
    views, _, pieces = predicted.log_probabilities.shape
    # A sum's gradient is a view. A mean's is another tensor as large as the logits.
    uniform = predicted.log_probabilities.sum((0, 2)) / -(views * pieces)
    return predicted.nll.lerp(uniform, settings.label_smoothing)
