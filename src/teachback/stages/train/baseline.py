"""A bilingual model, trained on the bitext alone."""

from pathlib import Path

from teachback.config.languages import Direction
from teachback.stages.job import Context, Input, Kind, Role
from teachback.stages.train.training_job import TRAINING_CHANGE, Trained, TrainingJob
from teachback.training.data.mixture import Mixture


class TrainBaseline(TrainingJob):
    kind = Kind("baseline", Role.TRAINING, version=5, change=TRAINING_CHANGE)

    direction: Direction
    bitext: Input[Path]
    dev: Input[Path]

    @property
    def directions(self) -> list[Direction]:
        return [self.direction]

    def run(self, context: Context) -> Trained:
        data, prompt = self.data(context), self.prompt(self.direction)
        mixture = Mixture.of(data.genuine("bitext", self.bitext, self.direction, prompt))
        dev = data.dev("dev", self.dev, self.direction, prompt)
        return self.fit(data, mixture, [dev], self.manifest(), context)
