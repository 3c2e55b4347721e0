"""How large a model, a vocabulary and dropout should be, for some amount of text."""

import math
from dataclasses import dataclass
from typing import Any

from teachback.config.models import Architecture
from teachback.planning.dev_words import DevWords

Params = dict[str, Any]  # the values of params.yaml, or overrides of them

_LARGER_MODELS = [
    Architecture(
        encoder_layers=encoder,
        decoder_layers=decoder,
        width=width,
        feed_forward=width * 11 // 4,  # with its gate, about the weights of four times the width
        heads=heads,
        positions="rotary",
        activation="swiglu",
    )
    for encoder, decoder, width, heads in (
        (3, 3, 192, 4),
        (6, 4, 256, 4),
        (6, 6, 384, 6),
        (6, 6, 512, 8),
    )
]
# A larger model pays if it is trained for long enough, or once a smaller one has learnt all it can.
_TRAINED_TOKENS_A_WEIGHT, _EPOCHS_FOR_A_LARGER_MODEL = 15, 20
_TEXT_TOKENS_A_WEIGHT = 0.1
# The bitext that the profiles' own budgets were tuned on: 20,000 pairs, both sides together.
_TUNED_FOR_TOKENS, _PIECES_FOR_THOSE_TOKENS = 1_225_000, 14_000
_EPOCHS_REMEMBERED = 1.5
_MOST_OF_A_BUDGET = {"warmup_updates": 0.15, "validate_every": 0.125}


@dataclass(frozen=True)
class Text:
    """How much of it a workspace has, in tokens. A bitext counts both of its sides."""

    largest_pair: float  # among those that are not helpers
    primary_bitext: float
    all_bitext: float
    monolingual: float  # in the languages of the primary pairs
    line: float  # the mean length of a monolingual line
    bitext_line: float  # that of one side of the largest pair
    directions: int  # the primary ones
    dev_length: float  # of a dev line, as a multiple of a training line's
    dev: DevWords

    @property
    def one_side(self) -> float:
        """Of the largest pair."""
        return self.largest_pair / 2


def models_from(smallest: Architecture) -> list[Architecture]:
    return [smallest, *(each for each in _LARGER_MODELS if each.width > smallest.width)]


def shape_of(model: Architecture) -> Params:
    """With the keys that a stored job leaves out at their defaults: a profile has others."""
    return {key: value for key, value in model if key != "norm"}


def differences(model: Architecture, other: Architecture) -> Params:
    """Only these are written, so that an edit to the other's shape still reaches this one."""
    return {key: value for key, value in model if value != getattr(other, key)}


def is_justified(model: Architecture, trained: float, text: float) -> bool:
    weights = model.multiplications(pieces=0)
    least = min(_TRAINED_TOKENS_A_WEIGHT * weights, _EPOCHS_FOR_A_LARGER_MODEL * text)
    return trained >= least and text >= _TEXT_TOKENS_A_WEIGHT * weights


def vocabulary_size(text: float, model: Architecture) -> int:
    """Whole words are learnt best. The output layer takes at most half of the work."""
    wanted = _PIECES_FOR_THOSE_TOKENS * within(math.sqrt(text / _TUNED_FOR_TOKENS), 0.1, 2.3)
    return rounded(min(wanted, model.multiplications(pieces=0) / model.width))


def scaled_updates(tuned: int, bitext: float) -> int:
    """Less than in proportion, so that a small corpus is passed over more often."""
    return rounded(tuned * within((bitext / _TUNED_FOR_TOKENS) ** 0.6, 0.05, 20))


def dropouts_for(model: Architecture, epochs: float, text: float) -> Params:
    """They grow with the number of epochs, and with the model's weights for each token of text."""
    exposure = epochs * math.sqrt(model.multiplications(pieces=0) / max(text, 1))
    return {
        "dropout": round(within(0.05 * math.log2(exposure / 20), 0.05, 0.2), 2),
        "word_dropout": round(within(0.05 * math.log2(exposure / 14), 0.0, 0.15), 2),
    }


def concatenation_for(text: Text) -> float:
    """Examples become as long as dev lines. Where they are already, it only slows learning."""
    return round(within(1 - 1 / text.dev_length, 0.0, 0.5), 1)


def loanwords_for(text: Text) -> float:
    """About as many in a training sentence as dev's sentences have, at eight words each."""
    return round(within(8 * text.dev.copied, 0.0, 0.5), 1)


def weight_decay_for(learning_rate: float, updates_an_epoch: float) -> float:
    """Weights forget an update after 1 / (rate * decay) more: an epoch or two of the bitext.

    The idea is from Wang and Aitchison 2024.
    """
    wanted = 1 / (learning_rate * _EPOCHS_REMEMBERED * max(updates_an_epoch, 1))
    return round(within(wanted, 0.05, 1.2), 2)


def budget_of(training: Params, updates: float) -> Params:
    """Those updates, and whichever other settings would be too large for them."""
    most = {key: rounded(share * updates) for key, share in _MOST_OF_A_BUDGET.items()}
    return {"updates": rounded(updates)} | {x: most[x] for x in most if training[x] > most[x]}


def rounded(value: float, up: bool = False) -> int:
    """To two significant figures, and at least 1."""
    step = 10 ** max(0, len(str(int(value))) - 2)
    return int(max(1, (math.ceil if up else round)(value / step) * step))


def within(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)
