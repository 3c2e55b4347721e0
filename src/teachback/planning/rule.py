"""What every rule for fitting the recipe shares, and the fitting of the bilingual models."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from teachback.config.models import Architecture, Training
from teachback.config.schema import Config
from teachback.config.steps import TrainedStep
from teachback.planning.sizes import (
    Params,
    Text,
    budget_of,
    concatenation_for,
    dropouts_for,
    rounded,
    scaled_updates,
    vocabulary_size,
    weight_decay_for,
)

_ENOUGH_UPDATES = 300  # however little text there is
_BITEXT_EPOCHS, _MONOLINGUAL_EPOCHS = 40, 10
_MOST_TIMES_ENOUGH = 4
_MOST_FOR_BASELINES = 0.1  # of the budget, between them


@dataclass(frozen=True)
class Rule(ABC):
    """Settings as overrides of a profile, for a budget of tokens to train on."""

    profile: Config
    text: Text
    teacher: Architecture

    @abstractmethod
    def settings(self, tokens: float) -> Params: ...

    def switched_off(self, tokens: float) -> Iterator[str]:
        """Why, for each step that the settings leave out."""
        yield from ()

    def text_in_use(self, tokens: float) -> float:
        """How much of it the teacher learns from."""
        return self.text.all_bitext + self.text.monolingual

    def larger(self) -> list["Rule"]:
        """The same rule with larger teachers, smallest first."""
        return []

    @property
    def enough_tokens(self) -> float:
        """Training for longer than this adds little."""
        text, least = self.text, _ENOUGH_UPDATES * self.profile.training.batch_tokens
        return max(least, _BITEXT_EPOCHS * text.all_bitext + _MONOLINGUAL_EPOCHS * text.monolingual)

    @property
    def most_tokens(self) -> float:
        return _MOST_TIMES_ENOUGH * self.enough_tokens

    def baseline(self, tokens: float) -> Params:
        """Its budget goes by the bitext, unless that would be too much of the recipe's."""
        step, bitext = self.profile.baseline, self.text.largest_pair
        training = self.profile.training_of(step)
        most = _MOST_FOR_BASELINES * tokens / self.text.directions / training.batch_tokens
        updates = min(scaled_updates(training.updates, bitext), most)
        return {
            "training.concatenation": concatenation_for(self.text),
            "vocabulary.pair_size": vocabulary_size(bitext, step.model),
            "baseline.training": on_bitext(training, updates, step.model, self.text),
        }

    def training(self, step: TrainedStep, tokens: float) -> Params:
        training = self.profile.training_of(step)
        return budget_of(training.model_dump(), tokens / training.batch_tokens)

    def lines_for(self, tokens: float, is_monolingual: bool = True) -> int:
        line = self.text.line if is_monolingual else self.text.bitext_line
        return rounded(tokens / line, up=True)


def on_bitext(training: Training, updates: float, model: Architecture, text: Text) -> Params:
    """For a bilingual model that learns from nothing else."""
    epoch = text.one_side / training.batch_tokens  # in updates
    return budget_of(training.model_dump(), updates) | {
        "learning_rate": training.learning_rate,
        **dropouts_for(model, epochs=updates / max(epoch, 1), text=text.one_side),
        "weight_decay": weight_decay_for(training.learning_rate, epoch),
    }


def widened(training: Training, tuned_for: Architecture, model: Architecture) -> Training:
    """A wider model takes smaller steps."""
    rate = float(f"{training.learning_rate * tuned_for.width / model.width:.2g}")
    return training.model_copy(update={"learning_rate": rate})


# For a profile whose recipe is fixed, such as the paper's: every budget grows or shrinks alike.
class Proportional(Rule):
    def settings(self, tokens: float) -> Params:
        if tokens == self.enough_tokens:
            return {}
        factor = tokens / self.enough_tokens
        return {
            f"{key}.training": self.training(self.profile.trained_steps[key], own * factor)
            for key, own in self._own_tokens.items()
        }

    @property
    def enough_tokens(self) -> float:
        return sum(self._own_tokens.values())

    @property
    def _own_tokens(self) -> dict[str, int]:
        steps = self.profile.trained_steps
        trainings = {key: self.profile.training_of(step) for key, step in steps.items()}
        return {key: each.updates * each.batch_tokens for key, each in trainings.items()}
