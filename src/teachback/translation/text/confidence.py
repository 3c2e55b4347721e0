"""Estimates how good a translation is, with no reference and no further decoding."""

import math
from typing import NamedTuple

from teachback.corpus.scripts import length_in_letters
from teachback.translation.text.flags import length_difference

_REPEATED_LETTERS = 5
_LONGEST_LINE = 300  # letters. A paragraph is no safer than a long sentence.
_LEAST_SURPRISE = 0.01  # nats a letter


class ConfidenceSigns(NamedTuple):
    """Each is higher for a better translation."""

    # Of the least sure sentence, by the letter. By the subword, a model that spells out a word
    # which it does not know would look sure of itself.
    certainty: float
    length: float  # a short line has less context, and one wrong word spoils it
    variety: float  # below 0 if the translation repeats itself more than its source
    completeness: float  # below 0 if it is shorter than its source

    @property
    def confidence(self) -> float:
        """From 0 to 1."""
        score = sum(weight * value for weight, value in zip(WEIGHTS, self, strict=True))
        return 1 / (1 + math.exp((_EVEN_SCORE - score) / _SPREAD))


# Fitted on dev sets by benchmarks/review_order.py.
WEIGHTS = ConfidenceSigns(certainty=2.9, length=1.8, variety=4.2, completeness=3.1)
_EVEN_SCORE, _SPREAD = 10, 2  # they change no line's place in the order


def weigh(source: str, translation: str, surprise: float) -> ConfidenceSigns:
    """`surprise` is the negative log-probability of a letter, in the least sure sentence."""
    return ConfidenceSigns(
        certainty=-math.log(surprise + _LEAST_SURPRISE),
        length=math.log(min(length_in_letters(source), _LONGEST_LINE)),
        variety=min(0, _repeated_share(source) - _repeated_share(translation)),
        completeness=min(0, length_difference(source, translation)),
    )


def _repeated_share(text: str) -> float:
    runs = [text[at : at + _REPEATED_LETTERS] for at in range(len(text) - _REPEATED_LETTERS + 1)]
    return 1 - len(set(runs)) / len(runs) if runs else 0
