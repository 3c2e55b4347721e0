"""Scores as tables: systems down, directions across."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from teachback.evaluation.metrics import Scores
from teachback.evaluation.significance import SIGNIFICANT_BELOW

# set -> system -> direction
AllScores = dict[str, dict[str, dict[str, Scores]]]

MEAN = "mean"
_ABSENT = "-"


@dataclass(frozen=True)
class Cell:
    value: float
    interval: float | None = None
    # By what it was tested against, `baseline`, `control` or `previous`: the gain, and its p-value.
    tests: Mapping[str, tuple[float, float]] | None = None

    def verdict(self, against: str) -> int:
        """1 if significantly better, -1 if significantly worse, and else 0."""
        gain, p_value = (self.tests or {}).get(against, (0, 1))
        return 0 if p_value >= SIGNIFICANT_BELOW else 1 if gain > 0 else -1


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: dict[str, dict[str, Cell]]

    def as_text(self, title: str) -> str:
        rows = [
            [system, *(f"{row[x].value:.1f}" if x in row else _ABSENT for x in self.columns)]
            for system, row in self.rows.items()
        ]
        return aligned([[title, *self.columns], *rows])


def merge_scores(parts: Iterable[AllScores]) -> AllScores:
    merged: AllScores = {}
    for set_name, systems in (each for part in parts for each in part.items()):
        for system, row in systems.items():
            for direction, cell in row.items():
                cells = merged.setdefault(set_name, {}).setdefault(system, {})
                cells[direction] = cells.get(direction, {}) | cell
    return merged


@dataclass(frozen=True)
class Sweep:
    """One direction's students."""

    direction: str
    metric: str
    dev_scores: dict[float, float]  # by KD ratio
    chosen: float


def score_table(
    systems: Mapping[str, Mapping[str, Scores]],
    metric: str,
    primary: Sequence[str],
    others: Sequence[str],
) -> Table:
    """The mean is over `primary`, for systems that cover it."""
    rows = {
        system: {each: _cell(systems, system, each, metric) for each in row if metric in row[each]}
        for system, row in systems.items()
    }
    scored = {direction for row in rows.values() for direction in row}
    primary, others = ([each for each in group if each in scored] for group in (primary, others))
    for row in rows.values():
        if primary and all(each in row for each in primary):
            row[MEAN] = Cell(fmean(row[each].value for each in primary))
    return Table([*primary, MEAN, *others], {system: row for system, row in rows.items() if row})


def _cell(
    systems: Mapping[str, Mapping[str, Scores]], system: str, direction: str, metric: str
) -> Cell:
    own = systems[system][direction]
    others = {"baseline": "baseline", "control": "control", "previous": own.get("previous", "")}
    tests = {
        role: (own[metric] - systems[other][direction][metric], own[f"{metric}_p_{role}"])
        for role, other in others.items()
        if f"{metric}_p_{role}" in own
    }
    return Cell(own[metric], own.get(f"{metric}_ci"), tests)


def signatures(scores: AllScores, labels: Mapping[str, str]) -> list[str]:
    cells = (cell for each in scores.values() for row in each.values() for cell in row.values())
    keys = {f"{metric}_signature": label for metric, label in labels.items()}
    return sorted({f"{keys[x]} {cell[x]}" for cell in cells for x in keys if x in cell})


def aligned(rows: Iterable[Sequence[str]], left: int = 1) -> str:
    """The first `left` columns to the left, the others to the right."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            [*map(str.ljust, row[:left], widths), *map(str.rjust, row[left:], widths[left:])]
        ).rstrip()
        for row in rows
    )
