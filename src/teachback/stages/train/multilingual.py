"""One candidate teacher: all directions, under one objective."""

from teachback.config.models import Objective
from teachback.stages.job import Context, Kind, Role
from teachback.stages.train.multitask import MultitaskJob, TrainedTeacher


class TrainMultilingual(MultitaskJob):
    kind = Kind("multilingual", Role.TRAINING, version=1)

    objective: Objective

    def run(self, context: Context) -> TrainedTeacher:
        return self.train(self.objective, context)
