"""Whether the recipe paid, in words for each direction, and in a few figures."""

from collections.abc import Iterator
from dataclasses import dataclass

from teachback.config.scoring import Bar
from teachback.corpus.scored_sets import DEV
from teachback.evaluation.tables import MEAN, Cell, Scoreboard
from teachback.evaluation.usability import limits_for, why_below, why_unusable

_YARDSTICKS = ("baseline", "control")


@dataclass(frozen=True)
class Verdict:
    direction: str
    words: str
    has_paid: bool
    is_worse: bool
    details: list[str]


def verdict(scores: Scoreboard, direction: str, shipped: str, bar: Bar) -> Verdict:
    """It reports on test. What is fit to ship goes by dev, and the caveats say why."""
    set_name = scores.main_set if scores.of(scores.main_set, "final", direction) else DEV
    cell = scores.cell(set_name, "final", direction, "bleu")
    is_unusable = bool(why_unusable(scores, "final", direction))
    yardsticks = [name for name in _YARDSTICKS if name in cell.tests]
    has_paid = not is_unusable and all(cell.verdict(x) > 0 for x in yardsticks)
    better = [name for name in yardsticks if cell.verdict(name) < 0]
    if is_unusable:
        words = "The result is not fit to ship"
    elif why_below(bar, scores, "final", direction):
        words, has_paid = "The result misses your bar", False
    elif better:
        words = f"The result is worse than the {' and the '.join(better)}"
    elif shipped in _YARDSTICKS:
        words, has_paid = f"The recipe did not pay: nothing beat the {shipped}", False
    elif has_paid:
        words = "The recipe paid"
    elif cell.verdict("baseline") > 0:
        words = "The gain may be only longer training"
    else:
        words = "The recipe gave no significant gain"
    ships = f"What ships is {shipped}, at {cell.value:.1f} BLEU on {set_name}."
    details = [ships, *_comparisons(cell)]
    if limits_for(bar, direction) and not why_below(bar, scores, "final", direction):
        details.append("It meets your bar on dev.")
    return Verdict(direction, words, has_paid, bool(better), details)


def headline(scores: Scoreboard, directions: list[str]) -> dict[str, float]:
    """Means over the directions: few enough that `dvc metrics show` fits a terminal."""
    set_name = scores.main_set
    wanted = {
        "bleu": (set_name, "final", "bleu"),
        "chrf": (set_name, "final", "chrf"),
        "dev_bleu": (DEV, "final", "bleu"),
        **{f"{name}_bleu": (set_name, name, "bleu") for name in _YARDSTICKS},
    }
    return {
        name: round(row[MEAN].value, 2)
        for name, (on, system, metric) in wanted.items()
        if MEAN in (row := scores.table(on, metric, directions).rows.get(system, {}))
    }


def _comparisons(cell: Cell) -> Iterator[str]:
    for name, (gain, p_value) in cell.tests.items():
        if name != "previous":
            side = ("above" if gain >= 0 else "below") + (" the" if name in _YARDSTICKS else "")
            significant = "significant" if cell.verdict(name) else "not significant"
            yield f"That is {abs(gain):.1f} {side} {name} ({significant}, p = {p_value:.3f})."
