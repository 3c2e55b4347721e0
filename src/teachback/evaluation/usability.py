"""Whether a system is fit to ship. The verdict is read from its scores on dev, never on test."""

from collections.abc import Iterable, Iterator
from typing import get_args

from teachback.config.languages import Direction
from teachback.config.scoring import Bar, Quality
from teachback.corpus.scored_sets import DEV
from teachback.evaluation.tables import Scoreboard

# The share of lines that may have one fault, beyond the share of the references that have it.
MOST_FAULTY = 0.2
_FAULTS = {"looping": "loop", "empty": "are empty", "off_target": "are in another language"}


def is_judged(scores: Scoreboard, system: str, direction: str) -> bool:
    """Whether its run got as far as all the scores that the verdict reads."""
    cells = (scores.of(DEV, name, direction) for name in (system, "copy"))
    return all({"chrf", *_FAULTS} <= cell.keys() for cell in cells)


def why_unusable(scores: Scoreboard, system: str, direction: str) -> list[str]:
    """No reasons for a usable system, or for one that has not been scored."""
    own, copy = (scores.of(DEV, name, direction) for name in (system, "copy"))
    reasons = []
    # BLEU may tie: it is 0 for every system where no line has four words.
    if own and copy and (own["chrf"] <= copy["chrf"] or own["bleu"] < copy["bleu"]):
        reasons.append(
            f"it does not beat copying the source (BLEU {own['bleu']:.1f} against "
            f"{copy['bleu']:.1f}, chrF {own['chrf']:.1f} against {copy['chrf']:.1f})"
        )
    for fault, described in _FAULTS.items():
        if own.get(fault, 0) - own.get(f"{fault}_of_references", 0) > MOST_FAULTY:
            reasons.append(f"{own[fault]:.0%} of its lines {described}")
    return reasons


def limits_for(bar: Bar, direction: str) -> dict[str, float]:
    own = Direction.parse(direction)
    limits = {key: x.get(own) if isinstance(x, dict) else x for key, x in bar.items()}
    return {key: limit for key, limit in limits.items() if limit is not None}


def why_below(bar: Bar, scores: Scoreboard, system: str, direction: str) -> list[str]:
    """What was not measured does not pass."""
    own, reasons = scores.of(DEV, system, direction), []
    for key, limit in limits_for(bar, direction).items():
        if key not in own:
            reasons.append(f"its {key} has not been measured")
        elif key in get_args(Quality) and own[key] < limit:
            reasons.append(f"its {key} is {own[key]:.2f}, under {limit:g}")
        elif key not in get_args(Quality) and own[key] > limit:
            reasons.append(f"its {key} is {own[key]:.4f}, over {limit:g}")
    return reasons


def objections(
    scores: Scoreboard, system: str, directions: Iterable[object], bar: Bar
) -> Iterator[str]:
    """To shipping it: a sentence for each direction in which it is unusable or misses the bar."""
    for direction in map(str, directions):
        if reasons := why_unusable(scores, system, direction):
            yield f"{system} {direction} is unusable: on dev, {', and '.join(reasons)}."
        elif reasons := why_below(bar, scores, system, direction):
            yield f"{system} {direction} misses scoring.bar: on dev, {', and '.join(reasons)}."
