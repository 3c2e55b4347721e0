"""Translates dev and the test sets with one system, and scores them. No model depends on it."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from teachback.config.base import added
from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.corpus.folder import column_file, read_column, write_lines
from teachback.corpus.scored_sets import ScoredSet, read_dev_and_tests
from teachback.evaluation.metrics import Scores, score
from teachback.evaluation.tables import AllScores
from teachback.stages.decode.select import read_winner
from teachback.stages.job import (
    Context,
    Input,
    Job,
    Kind,
    Output,
    Result,
    Role,
    SystemPath,
    Translating,
)
from teachback.translation.approved_text import read_pairs
from teachback.translation.text.glossary import Glossary
from teachback.translation.text.translator import load_translator

Translate = Callable[[list[str]], list[str]]


class Evaluated(Result, frozen=True):
    not_metrics = ("scores",)

    scores: dict[str, dict[str, Scores]]  # by set, then by direction


class Evaluate(Job):
    kind = Kind(
        "evaluate",
        Role.SCORING,
        version=3,
        change="case, placeholders and unknown characters go by the language and the vocabulary",
    )

    systems: Input[dict[Direction, SystemPath | None]]  # None leaves the source as it is
    dev: Input[dict[Direction, Path]]
    tests: Input[dict[Direction, Path]]
    decoding: Decoding | None
    glossary: Input[Path | None] = added(None)
    # For a system that was selected among other rows': the record that names it, and their outputs.
    choices: Input[dict[Direction, Path]] = added({})
    rows: Input[dict[str, Path]] = added({})
    out: Output[Path]

    def run(self, context: Context) -> Evaluated:
        return self.score(partial(self.load, context=context), context)

    def load(self, direction: Direction, context: Context) -> Translate:
        if not ((system := self.systems[direction]) and self.decoding):
            return list
        translator = load_translator(
            system, self.decoding, context.runtime, glossaries=self.glossaries(direction)
        )
        return partial(translator.translate, direction=direction)

    def glossaries(self, direction: Direction) -> dict[Direction, Glossary]:
        terms = read_pairs(self.glossary, direction) if self.glossary else []
        return {direction: Glossary(terms, direction)} if terms else {}

    def score(self, load: Callable[[Direction], Translate], context: Context) -> Evaluated:
        scores: dict[str, dict[str, Scores]] = {}
        with context.events.progress(len(self.systems), "directions") as advance:
            for direction in self.systems:
                glossaries = self.glossaries(direction)
                for name, text, lines in self._translated(direction, load):
                    write_lines(column_file(self.out / name, str(direction)), lines)
                    first, *further = text.references
                    found = score(lines, first, direction.target, further)
                    if glossaries:
                        found |= glossaries[direction].accuracy(text.sources, lines)
                    scores.setdefault(name, {})[str(direction)] = found
                advance(1)
        return Evaluated(scores=scores)

    def _translated(
        self, direction: Direction, load: Callable[[Direction], Translate]
    ) -> Iterator[tuple[str, ScoredSet, list[str]]]:
        sets = read_dev_and_tests(self.dev[direction], self.tests[direction], direction).items()
        choice = self.choices.get(direction)
        if choice and (row := self.rows.get(read_winner(choice))):
            return ((x, text, list(read_column(row / x, str(direction)))) for x, text in sets)
        translate = load(direction)
        return ((name, text, translate(text.sources)) for name, text in sets)

    @property
    def system(self) -> str:
        """Its row in the tables."""
        return self.out.name

    @property
    def translates(self) -> list[Translating]:
        """A winner seldom lacks a row, so it is expected to take no time."""
        return [
            Translating(system, text[direction], self.decoding, share=direction not in self.choices)
            for direction, system in self.systems.items()
            for text in (self.dev, self.tests)
            if system and self.decoding
        ]

    def scores(self, result: Evaluated) -> AllScores:
        return {name: {self.system: row} for name, row in result.scores.items()}
