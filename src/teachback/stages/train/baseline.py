"""A bilingual model, trained on the bitext alone."""

from pathlib import Path

from teachback.config.languages import Direction
from teachback.stages.job import Context, Input, Kind, Role
from teachback.stages.train.training_job import TRAINING_CHANGE, Trained, TrainingJob
from teachback.training.data.mixture import Mixture, Part


class TrainBaseline(TrainingJob):
    kind = Kind("baseline", Role.TRAINING, version=2, change=TRAINING_CHANGE)

    direction: Direction
    bitext: Input[Path]
    dev: Input[Path]

    def run(self, context: Context) -> Trained:
        data = self.data(context)
        mixture = Mixture.of([Part(data.genuine("bitext", self.bitext, self.direction))])
        dev = data.dev("dev", self.dev, self.direction)
        return self.fit(data, mixture, [dev], self.manifest([self.direction]), context)
