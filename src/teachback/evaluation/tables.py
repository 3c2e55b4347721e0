"""Scores as plain-text tables."""

from collections.abc import Mapping, Sequence
from statistics import fmean

_ABSENT = "-"


def score_table(
    title: str,
    scores: Mapping[str, Mapping[str, float]],
    primary: Sequence[str],
    others: Sequence[str],
) -> str:
    """Systems down, directions across. The mean is over `primary`, for systems that cover it."""
    scored = {direction for by_direction in scores.values() for direction in by_direction}
    primary, others = ([each for each in group if each in scored] for group in (primary, others))
    rows = [[title, *primary, "mean", *others]]
    for system, by_direction in scores.items():
        main = [by_direction[direction] for direction in primary if direction in by_direction]
        mean = fmean(main) if main and len(main) == len(primary) else None
        values = [*map(by_direction.get, primary), mean, *map(by_direction.get, others)]
        rows.append([system, *(_ABSENT if value is None else f"{value:.1f}" for value in values)])
    return aligned(rows)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """The first column to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in rows
    )
