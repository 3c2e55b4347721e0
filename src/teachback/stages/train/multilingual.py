"""One candidate teacher: all directions, under one objective."""

from teachback.config.models import Objective
from teachback.stages.job import Context, Kind, Role
from teachback.stages.train.multitask import MultitaskJob, TrainedTeacher
from teachback.stages.train.training_job import TRAINING_CHANGE


class TrainMultilingual(MultitaskJob):
    kind = Kind("multilingual", Role.TRAINING, version=5, change=TRAINING_CHANGE)

    objective: Objective

    def run(self, context: Context) -> TrainedTeacher:
        return self.train(self.objective, context)
