"""Translates dev and test with one system and scores them. Only the report reads the result."""

from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.corpus.folder import column_file, read_column, write_lines
from teachback.evaluation.metrics import Scores, score
from teachback.stages.job import Context, Facts, Job
from teachback.translation.translator import load_system


class Evaluate(Job):
    systems: dict[Direction, Path | None]  # None leaves the source as it is
    sets: dict[str, dict[Direction, Path]]
    decoding: Decoding | None
    out: Path

    def run(self, context: Context) -> Facts:
        scores: dict[str, dict[str, Scores]] = {name: {} for name in self.sets}
        with context.events.progress(len(self.systems), "directions") as advance:
            for direction in self.systems:
                for name, hypotheses in self._translations(direction, context).items():
                    write_lines(column_file(self.out / name, str(direction)), hypotheses)
                    references = list(read_column(self.sets[name][direction], direction.target))
                    scores[name][str(direction)] = score(hypotheses, references, direction.target)
                advance(1)
        return {"scores": scores}

    def _translations(self, direction: Direction, context: Context) -> dict[str, list[str]]:
        sources = {
            name: list(read_column(folders[direction], direction.source))
            for name, folders in self.sets.items()
        }
        if not (system := self.systems[direction]):
            return sources
        assert self.decoding
        translator = load_system(system, self.decoding, context.runtime)
        return {name: translator.translate(lines, direction) for name, lines in sources.items()}
