"""Whether a system is fit to ship. The verdict is read from its scores on dev, never on test."""

from collections.abc import Iterable, Iterator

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


def unusable_verdicts(scores: Scoreboard, system: str, directions: Iterable[str]) -> Iterator[str]:
    """A sentence for each direction in which the system is unusable."""
    for direction in directions:
        if reasons := why_unusable(scores, system, direction):
            yield f"{system} {direction} is unusable: on dev, {', and '.join(reasons)}."
