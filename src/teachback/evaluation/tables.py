"""A run's scores, and its tables: systems down, directions across."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from teachback.corpus.scored_sets import DEV, MAIN_TEST_SET
from teachback.evaluation.metrics import Scores
from teachback.evaluation.significance import SIGNIFICANT_BELOW

# As stages store them: set -> system -> direction. Everything else reads a `Scoreboard`.
AllScores = dict[str, dict[str, dict[str, Scores]]]

MEAN = "mean"
_ABSENT = "-"


@dataclass(frozen=True)
class Cell:
    value: float
    interval: float | None = None
    # By the system that it was tested against, or as `previous`: the gain, and its p-value.
    tests: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def verdict(self, against: str) -> int:
        """1 if significantly better, -1 if significantly worse, and else 0."""
        gain, p_value = self.tests.get(against, (0, 1))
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


@dataclass(frozen=True)
class Entry:
    set_name: str
    system: str
    direction: str
    scores: Scores


@dataclass(frozen=True)
class Scoreboard:
    stored: AllScores

    def __iter__(self) -> Iterator[Entry]:
        for set_name, systems in self.stored.items():
            for system, row in systems.items():
                yield from (Entry(set_name, system, *each) for each in row.items())

    @property
    def sets(self) -> list[str]:
        return list(self.stored)

    @property
    def main_set(self) -> str:
        return MAIN_TEST_SET if MAIN_TEST_SET in self.stored else DEV

    def of(self, set_name: str, system: str, direction: object) -> Scores:
        """Empty if it was not scored."""
        return self.stored.get(set_name, {}).get(system, {}).get(str(direction), {})

    def cell(self, set_name: str, system: str, direction: str, metric: str) -> Cell:
        own, tests = self.of(set_name, system, direction), {}
        for key, p_value in own.items():
            if (against := key.removeprefix(f"{metric}_p_")) != key:
                other = own["previous"] if against == "previous" else against
                tests[against] = own[metric] - self.of(set_name, other, direction)[metric], p_value
        return Cell(own[metric], own.get(f"{metric}_ci"), tests)

    def table(
        self, set_name: str, metric: str, primary: Sequence[str], others: Sequence[str] = ()
    ) -> Table:
        """The mean is over `primary`, for systems that cover it."""
        rows: dict[str, dict[str, Cell]] = {}
        for x in (each for each in self if each.set_name == set_name and metric in each.scores):
            cell = self.cell(set_name, x.system, x.direction, metric)
            rows.setdefault(x.system, {})[x.direction] = cell
        scored = {direction for row in rows.values() for direction in row}
        primary, others = ([x for x in group if x in scored] for group in (primary, others))
        for row in rows.values():
            if primary and all(each in row for each in primary):
                row[MEAN] = Cell(fmean(row[each].value for each in primary))
        return Table([*primary, MEAN, *others], rows)


def signatures(entries: Iterable[Entry], labels: Mapping[str, str]) -> list[str]:
    keys = {f"{metric}_signature": label for metric, label in labels.items()}
    return sorted({f"{keys[k]} {x.scores[k]}" for x in entries for k in keys if k in x.scores})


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
