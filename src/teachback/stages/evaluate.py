"""Translates dev and the test sets with one system, and scores them. No model depends on it."""

from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.corpus.folder import column_file, write_lines
from teachback.corpus.scored_sets import read_dev_and_tests
from teachback.evaluation.metrics import Scores, score
from teachback.stages.job import Context, Facts, Job
from teachback.translation.translator import load_system


class Evaluate(Job):
    systems: dict[Direction, Path | None]  # None leaves the source as it is
    dev: dict[Direction, Path]
    tests: dict[Direction, Path]
    decoding: Decoding | None
    out: Path

    def run(self, context: Context) -> Facts:
        scores: dict[str, dict[str, Scores]] = {}
        with context.events.progress(len(self.systems), "directions") as advance:
            for direction, system in self.systems.items():
                translator = None
                if system and self.decoding:
                    translator = load_system(system, self.decoding, context.runtime)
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
                    scores.setdefault(name, {})[str(direction)] = found
                advance(1)
        return {"scores": scores}
