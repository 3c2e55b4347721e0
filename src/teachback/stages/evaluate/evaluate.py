"""Translates dev and the test sets with one system, and scores them. No model depends on it."""

from pathlib import Path

from teachback.config.base import added
from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.corpus.folder import column_file, write_lines
from teachback.corpus.scored_sets import read_dev_and_tests
from teachback.evaluation.metrics import Scores, score
from teachback.evaluation.tables import AllScores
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
    out: Output[Path]

    def run(self, context: Context) -> Evaluated:
        scores: dict[str, dict[str, Scores]] = {}
        with context.events.progress(len(self.systems), "directions") as advance:
            for direction, system in self.systems.items():
                terms = read_pairs(self.glossary, direction) if self.glossary else []
                glossaries = {direction: Glossary(terms, direction)} if terms else {}
                translator = None
                if system and self.decoding:
                    translator = load_translator(
                        system, self.decoding, context.runtime, glossaries=glossaries
                    )
                sets = read_dev_and_tests(self.dev[direction], self.tests[direction], direction)
                for name, text in sets.items():
                    lines = (
                        translator.translate(text.sources, direction)
                        if translator
                        else text.sources
                    )
                    write_lines(column_file(self.out / name, str(direction)), lines)
                    first, *further = text.references
                    found = score(lines, first, direction.target, further)
                    if terms:
                        found |= glossaries[direction].accuracy(text.sources, lines)
                    scores.setdefault(name, {})[str(direction)] = found
                advance(1)
        return Evaluated(scores=scores)

    @property
    def system(self) -> str:
        """Its row in the tables."""
        return self.out.name

    @property
    def translates(self) -> list[Translating]:
        return [
            Translating(system, text[direction], self.decoding)
            for direction, system in self.systems.items()
            for text in (self.dev, self.tests)
            if system and self.decoding
        ]

    def scores(self, result: Evaluated) -> AllScores:
        return {name: {self.system: row} for name, row in result.scores.items()}
