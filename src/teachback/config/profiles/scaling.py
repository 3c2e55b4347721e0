"""Fits a profile's budgets, which were chosen for one corpus, to a larger or a smaller one."""

import math
from collections.abc import Iterator
from typing import Any

from teachback.config.models import Training

# Of both sides together, in the 20,000 pairs that the `small` profile was tuned on.
TUNED_FOR_CHARACTERS = 4_900_000
# Below 1, so that a small corpus is passed over more often than a large one.
_BUDGET_EXPONENT, _VOCABULARY_EXPONENT = 0.6, 0.5
_BUDGET_LIMITS, _VOCABULARY_LIMITS = (0.05, 20), (0.25, 8)
_CLOSE_ENOUGH = (0.8, 1.25)
_BILINGUAL, _MULTILINGUAL = ("baseline", "student", "combination"), ("multilingual", "teacher_bt1")
# A small corpus is overfitted early, and only a validation can keep the weights from before that.
_MOST_OF_A_BUDGET = {"warmup_updates": 0.15, "validate_every": 0.125}


def scaled_budgets(params: dict[str, Any], largest_pair: float, all_pairs: float) -> dict[str, Any]:
    """As overrides. The sizes are in characters."""
    return dict(_overrides(params, largest_pair, all_pairs))


def _overrides(
    params: dict[str, Any], largest_pair: float, all_pairs: float
) -> Iterator[tuple[str, int]]:
    for characters, steps, vocabulary, synthetic in (
        (largest_pair, _BILINGUAL, "pair_size", "distillation"),
        (all_pairs, _MULTILINGUAL, "multilingual_size", "back_translation"),
    ):
        ratio = characters / TUNED_FOR_CHARACTERS
        if _CLOSE_ENOUGH[0] <= ratio <= _CLOSE_ENOUGH[1]:
            continue
        pieces = params["vocabulary"][vocabulary]
        factor = _within(ratio**_VOCABULARY_EXPONENT, *_VOCABULARY_LIMITS)
        yield f"vocabulary.{vocabulary}", rounded(pieces * factor)

        factor = _within(ratio**_BUDGET_EXPONENT, *_BUDGET_LIMITS)
        if lines := params[synthetic]["max_lines"]:
            yield f"{synthetic}.max_lines", rounded(lines * factor)
        for step in steps:
            training = {**params["training"], **params[step]["training"]}
            for key, value in budget_of(training, rounded(training["updates"] * factor)).items():
                yield f"{step}.training.{key}", value


def with_updates_times(params: dict[str, Any], factor: float) -> dict[str, Any]:
    """As overrides."""
    overrides = {}
    for step in (*_BILINGUAL, *_MULTILINGUAL):
        training = Training().model_dump() | params["training"] | params[step]["training"]
        overrides[f"{step}.training"] = budget_of(training, rounded(training["updates"] * factor))
    return overrides


def budget_of(training: dict[str, Any], updates: int) -> dict[str, int]:
    """Those updates, and whichever other settings would be too large for them."""
    most = {key: rounded(share * updates) for key, share in _MOST_OF_A_BUDGET.items()}
    return {"updates": updates} | {key: most[key] for key in most if training[key] > most[key]}


def rounded(value: float, up: bool = False) -> int:
    """To two significant figures, and at least 1."""
    step = 10 ** max(0, len(str(int(value))) - 2)
    return int(max(1, (math.ceil if up else round)(value / step) * step))


def _within(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)
