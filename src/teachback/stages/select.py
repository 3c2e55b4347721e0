"""Picks the system that does best on dev: the teacher, a student's KD ratio, or `final`."""

from pathlib import Path
from statistics import fmean

from pydantic import Field

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.config.steps import Metric
from teachback.corpus.folder import read_column
from teachback.evaluation.metrics import score
from teachback.stages.job import Context, Facts, Job
from teachback.translation.manifest import copy_system
from teachback.translation.translator import load_system


class Select(Job):
    """The output is the winner, byte for byte, so a changed loser reruns nothing after it."""

    candidates: dict[str, Path]  # the earlier wins a tie
    margins: dict[str, float] = Field(default_factory=dict)  # what a candidate must win by
    dev: dict[Direction, Path]
    metric: Metric
    decoding: Decoding
    out: Path

    def run(self, context: Context) -> Facts:
        scores = {}
        with context.events.progress(len(self.candidates), "systems") as advance:
            for name, system in self.candidates.items():
                scores[name] = self._score(system, context)
                advance(1)
        means = {name: fmean(by_direction.values()) for name, by_direction in scores.items()}
        winner = max(means, key=lambda name: means[name] - self.margins.get(name, 0))
        copy_system(self.candidates[winner], self.out)
        standings = ", ".join(f"{name} {mean:.1f}" for name, mean in means.items())
        context.events.note(f"chose {winner} (dev {self.metric}: {standings})")
        return {"winner": winner, "means": means, "scores": scores}

    def _score(self, system: Path, context: Context) -> dict[str, float]:
        translator = load_system(system, self.decoding, context.runtime)
        scores = {}
        for direction, folder in self.dev.items():
            sources, references = (list(read_column(folder, each)) for each in direction.languages)
            hypotheses = translator.translate(sources, direction)
            found = score(hypotheses, references, direction.target, names=[self.metric])
            scores[str(direction)] = found[self.metric]
        return scores
