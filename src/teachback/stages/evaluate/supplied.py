"""Scores someone else's translations, from files, so that they are a row of every table."""

from itertools import islice
from pathlib import Path

from teachback.config.base import Settings
from teachback.config.languages import Direction
from teachback.corpus.folder import INPUT, column_file, write_lines
from teachback.corpus.normalisation import on_one_line
from teachback.corpus.readers.segments import BLANK, HEADING
from teachback.corpus.scored_sets import DEV, ScoredSet, read_dev_and_tests
from teachback.corpus.sources.raw_text import RawSource
from teachback.errors import UserError
from teachback.evaluation.metrics import Scores, score
from teachback.stages.data.held_out import reason_to_skip
from teachback.stages.evaluate.evaluate import Evaluate, Evaluated
from teachback.stages.job import Context, Input, Kind, Role
from teachback.translation.approved_text import read_pairs
from teachback.translation.text.glossary import Glossary

# Translations score this many times more chrF on their own references than on other lines'.
_LEAST_GAIN = 1.15
_LINES_TO_TELL = 20


class SuppliedFile(Settings):
    set_name: str
    direction: Direction
    translations: RawSource
    given: list[RawSource]  # what the set was read from; nothing if it was drawn


class EvaluateSupplied(Evaluate):
    """A file follows the set as the user gave it, or as it is scored, with some lines left out."""

    kind = Kind("evaluate_supplied", Role.SCORING, version=1)

    files: Input[list[SuppliedFile]]

    def run(self, context: Context) -> Evaluated:
        scores: dict[str, dict[str, Scores]] = {}
        for file in self.files:
            direction, name = file.direction, file.set_name
            text = read_dev_and_tests(self.dev[direction], self.tests[direction], direction)[name]
            lines = self._in_step(file, text, context.scratch)
            is_checked = file.translations.files[0].reading.check_alignment
            if is_checked and not _fits(lines, text, direction):
                raise UserError(
                    f"{file.translations.name}: its lines fit other lines' references about as "
                    f"well as their own, so they seem not to translate {self._sources(file)} "
                    "in order. Translate that file, or set `check_alignment: false`"
                )
            write_lines(column_file(self.out / name, str(direction)), lines)
            first, *further = text.references
            found = score(lines, first, direction.target, further)
            if self.glossary and (terms := read_pairs(self.glossary, direction)):
                found |= Glossary(terms, direction).accuracy(text.sources, lines)
            scores.setdefault(name, {})[str(direction)] = found
        return Evaluated(scores=scores)

    def _in_step(self, file: SuppliedFile, text: ScoredSet, scratch: Path) -> list[str]:
        """Blank lines at the end of a file may or may not be part of it."""
        segments = (x for x in file.translations.read(scratch) if x.fault != HEADING)
        lines = ["" if each.fault else on_one_line(each.texts[0]) for each in segments]
        filled = max(number for number, line in enumerate(lines, 1) if line)
        given, sources = _given_sources(file, scratch), text.sources
        orders = (order for order in (given, sources) if filled <= len(order) <= len(lines))
        if readings := [x for order in orders if (x := _scored(lines, order, sources))]:
            return max(readings, key=lambda each: _chrf(each, text, file.direction))
        also = f", or of the {len(given):,} that you gave" if len(given) > len(sources) else ""
        raise UserError(
            f"{file.translations.name} has {filled:,} lines; give one for each of the "
            f"{len(sources):,} in {self._sources(file)}{also}"
        )

    def _sources(self, file: SuppliedFile) -> Path:
        if file.set_name == DEV:
            return column_file(self.dev[file.direction], file.direction.source)
        return column_file(self.tests[file.direction] / file.set_name / str(file.direction), INPUT)


def _given_sources(file: SuppliedFile, scratch: Path) -> list[str]:
    """Blank for a line that is not scored because it could not be read."""
    lines = []
    for source in file.given:
        segments = [each for each in source.read(scratch) if each.fault != HEADING]
        while segments[-1].fault == BLANK:
            segments.pop()
        side = source.languages.index(file.direction.source)
        lines += ["" if reason_to_skip(x) else on_one_line(x.texts[side]) for x in segments]
    return lines


def _scored(lines: list[str], order: list[str], sources: list[str]) -> list[str] | None:
    """The lines translate `order`, which should have the `sources` among it in their own order."""
    rows = zip(order, lines, strict=False)
    found = [line for wanted in sources for line in islice((y for x, y in rows if x == wanted), 1)]
    return found if len(found) == len(sources) else None


def _fits(lines: list[str], text: ScoredSet, direction: Direction) -> bool:
    half = len(lines) // 2
    by_chance = _chrf(lines[half:] + lines[:half], text, direction)
    return len(lines) < _LINES_TO_TELL or _chrf(lines, text, direction) > _LEAST_GAIN * by_chance


def _chrf(lines: list[str], text: ScoredSet, direction: Direction) -> float:
    return float(score(lines, text.references[0], direction.target, names=["chrf"])["chrf"])
