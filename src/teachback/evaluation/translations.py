"""Every system's translations of dev and the test sets, beside their sources and references."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from teachback.config.base import Settings
from teachback.config.languages import Direction
from teachback.corpus.folder import column_file, read_lines
from teachback.corpus.scored_sets import ScoredSet, read_dev_and_tests
from teachback.evaluation.metrics import Scores
from teachback.evaluation.tables import AllScores


@dataclass(frozen=True)
class Translated:
    set_name: str
    direction: Direction
    text: ScoredSet
    hypotheses: dict[str, list[str]]  # of each system that has this direction

    def as_table(self, by_system: Mapping[str, Scores]) -> AllScores:
        return {self.set_name: {name: {str(self.direction): x} for name, x in by_system.items()}}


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
