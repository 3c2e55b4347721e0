"""Every system's translations of dev and the test sets, beside their sources and references."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from teachback.config.base import Settings
from teachback.config.languages import Direction
from teachback.corpus.folder import Row, column_file, read_lines
from teachback.corpus.scored_sets import ScoredSet, read_dev_and_tests
from teachback.evaluation.metrics import Scores
from teachback.evaluation.tables import AllScores

_Line = tuple[Row, int]  # a source and its references, and which occurrence of them


@dataclass(frozen=True)
class Translated:
    set_name: str
    direction: Direction
    text: ScoredSet
    hypotheses: dict[str, list[str]]  # of each system that has this direction

    def as_table(self, by_system: Mapping[str, Scores]) -> AllScores:
        return {self.set_name: {name: {str(self.direction): x} for name, x in by_system.items()}}


def on_shared_lines(runs: Sequence[Translated]) -> list[Translated]:
    """Each on only the lines whose source and references all of them have, in the first's order."""
    first, *others = lines = [_line_numbers(each.text) for each in runs]
    shared = [line for line in first if all(line in other for other in others)]

    def chosen(column: list[str], numbers: Mapping[_Line, int]) -> list[str]:
        return [column[numbers[line]] for line in shared]

    text = runs[0].text
    text = ScoredSet(chosen(text.sources, first), [chosen(x, first) for x in text.references])
    return [
        replace(run, text=text, hypotheses={k: chosen(x, own) for k, x in run.hypotheses.items()})
        for run, own in zip(runs, lines, strict=True)
    ]


def _line_numbers(text: ScoredSet) -> dict[_Line, int]:
    repeats, numbers = Counter[Row](), {}
    for number, row in enumerate(zip(text.sources, *text.references, strict=True)):
        repeats[given := tuple(filter(None, row))] += 1
        numbers[given, repeats[given]] = number
    return numbers


class Translations(Settings):
    systems: dict[str, Path]
    dev: dict[Direction, Path]
    tests: dict[Direction, Path]

    def read(self) -> Iterator[Translated]:
        for direction, dev in self.dev.items():
            for name, text in read_dev_and_tests(dev, self.tests[direction], direction).items():
                hypotheses = {
                    system: list(read_lines(file))
                    for system, folder in self.systems.items()
                    if (file := column_file(folder / name, str(direction))).is_file()
                }
                yield Translated(name, direction, text, hypotheses)
