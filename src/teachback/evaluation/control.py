"""What the control says of `final`: whether its gain is more than longer training."""

from collections.abc import Iterator, Sequence

from teachback.corpus.scored_sets import DEV
from teachback.evaluation.significance import SIGNIFICANT_BELOW
from teachback.evaluation.tables import Scoreboard, aligned


def control_table(scores: Scoreboard, directions: Sequence[str]) -> str | None:
    rows = [
        [set_name, direction, f"{gain:+.1f}", f"{p_value:.3f}"]
        for set_name in scores.sets
        for direction, gain, p_value in _gains(scores, set_name, directions)
    ]
    header = ["final against the control", "", "BLEU", "p"]
    return aligned([header, *rows], left=2) if rows else None


def control_caveats(scores: Scoreboard, directions: Sequence[str]) -> Iterator[str]:
    """By dev, because they are advice on what to ship."""
    gains = list(_gains(scores, DEV, directions))
    if worse := [each for each, gain, p in gains if gain < 0 and p < SIGNIFICANT_BELOW]:
        yield f"final is significantly worse than the control on dev in {', '.join(worse)}."
    if ahead := [each for each, gain, _ in gains if gain <= 0 and each not in worse]:
        yield (
            f"The recipe did not beat the control on dev in {', '.join(ahead)}: "
            "longer training on the bitext alone did at least as much."
        )
    if level := [each for each, gain, p in gains if gain > 0 and p >= SIGNIFICANT_BELOW]:
        yield (
            f"final is not significantly above the control on dev in {', '.join(level)}: "
            "its gain may be only longer training."
        )


def _gains(
    scores: Scoreboard, set_name: str, directions: Sequence[str]
) -> Iterator[tuple[str, float, float]]:
    """In BLEU for each direction, with its p-value."""
    table = scores.table(set_name, "bleu", directions)
    for direction, cell in table.rows.get("final", {}).items():
        if test := cell.tests.get("control"):
            yield direction, *test
