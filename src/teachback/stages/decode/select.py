"""Picks the system that does best on dev: the teacher, a student's KD ratio, or `final`."""

from itertools import product
from pathlib import Path
from statistics import fmean

from pydantic import Field

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.config.steps import Metric
from teachback.corpus.folder import read_column
from teachback.corpus.scored_sets import DEV
from teachback.evaluation.measure import Measure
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
from teachback.stages.record import read_record, results
from teachback.translation.manifest import copy_system
from teachback.translation.text.translator import load_translator


class Selected(Result, frozen=True):
    in_lineage = ("winner",)
    not_metrics = ("scores",)

    winner: str
    means: dict[str, float]
    scores: dict[str, dict[str, float]]  # by candidate, then by direction


class Select(Job):
    """The output is the winner, byte for byte, so a changed loser reruns nothing after it."""

    kind = Kind(
        "select",
        Role.DECODING,
        version=3,
        change="case, placeholders and unknown characters go by the language and the vocabulary",
    )

    candidates: Input[dict[str, SystemPath]]  # the earlier wins a tie
    margins: dict[str, float] = Field(default_factory=dict)  # what a candidate must win by
    dev: Input[dict[Direction, Path]]
    metric: Metric
    decoding: Decoding
    out: Output[SystemPath]

    def run(self, context: Context) -> Selected:
        scores, dev = {}, {direction: self._dev(direction) for direction in self.dev}
        with context.events.progress(len(self.candidates), "systems") as advance:
            for name, system in self.candidates.items():
                translate = load_translator(system, self.decoding, context.runtime).translate
                scores[name] = {
                    str(x): measure(translate(sources, x)) for x, (sources, measure) in dev.items()
                }
                advance(1)
        means = {name: fmean(by_direction.values()) for name, by_direction in scores.items()}
        winner = max(means, key=lambda name: means[name] - self.margins.get(name, 0))
        copy_system(self.candidates[winner], self.out)
        result = Selected(winner=winner, means=means, scores=scores)
        context.events.note(self.summary(result))
        return result

    @property
    def translates(self) -> list[Translating]:
        pairs = product(self.candidates.values(), self.dev.values())
        return [Translating(system, dev, self.decoding) for system, dev in pairs]

    @property
    def members(self) -> list[Path]:
        """Until it has chosen, the first stands in for the winner."""
        return list(self.candidates.values())[:1]

    def summary(self, result: Selected) -> str:
        standings = ", ".join(f"{name} {mean:.1f}" for name, mean in result.means.items())
        margins = (
            f"; {name} had to win by {margin:g}"
            for name, margin in self.margins.items()
            if margin and name in result.means and len(result.means) > 1
        )
        is_whole = all(each.name == DEV for each in self.dev.values())
        text = "all of dev" if is_whole else "the tables' part of dev"
        return f"chose {result.winner} ({self.metric} on {text}: {standings}{''.join(margins)})"

    def _dev(self, direction: Direction) -> tuple[list[str], Measure]:
        folder = self.dev[direction]
        sources, references = (list(read_column(folder, each)) for each in direction.languages)
        return sources, Measure(self.metric, [references], direction.target)


def read_winner(record: Path) -> str:
    ((_, choice),) = results([read_record(record)], Selected)
    return choice.winner
