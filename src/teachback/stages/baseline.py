"""A bilingual model, trained on the bitext alone."""

from pathlib import Path

from teachback.config.languages import Direction
from teachback.stages.job import Context, Facts
from teachback.stages.training_job import TrainingJob
from teachback.training.mixture import Mixture, Part


class TrainBaseline(TrainingJob):
    direction: Direction
    bitext: Path
    dev: Path

    def run(self, context: Context) -> Facts:
        data = self.data(context)
        mixture = Mixture.of([Part(data.genuine("bitext", self.bitext, self.direction))])
        dev = data.genuine("dev", self.dev, self.direction)
        return self.fit(data, mixture, [dev], self.manifest([self.direction]), context)
