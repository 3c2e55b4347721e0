"""Cross-entropy with label smoothing."""

from torch import Tensor

from teachback.config.models import Training
from teachback.training.losses.prediction import Prediction


def cross_entropy(predicted: Prediction, settings: Training) -> Tensor:
    # A sum's gradient is a view. A mean's is another tensor as large as the logits.
    uniform = predicted.log_probabilities.sum(1) / -predicted.log_probabilities.shape[1]
    return predicted.nll.lerp(uniform, settings.label_smoothing)
