"""Fits a profile's budgets, which were chosen for one corpus, to a larger or a smaller one."""

from collections.abc import Iterator
from typing import Any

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
        yield f"vocabulary.{vocabulary}", _rounded(pieces * factor)

        factor = _within(ratio**_BUDGET_EXPONENT, *_BUDGET_LIMITS)
        if lines := params[synthetic]["max_lines"]:
            yield f"{synthetic}.max_lines", _rounded(lines * factor)
        for step in steps:
            training = {**params["training"], **params[step]["training"]}
            yield f"{step}.training.updates", (updates := _rounded(training["updates"] * factor))
            for key, share in _MOST_OF_A_BUDGET.items():
                if training[key] > share * updates:
                    yield f"{step}.training.{key}", _rounded(share * updates)


def _within(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)


def _rounded(value: float) -> int:
    return round(float(f"{value:.2g}"))
