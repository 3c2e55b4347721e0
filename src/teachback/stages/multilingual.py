"""One candidate teacher: all directions, under one objective."""

from teachback.config.models import Objective
from teachback.stages.job import Context, Facts
from teachback.stages.multitask import MultitaskJob


class TrainMultilingual(MultitaskJob):
    objective: Objective

    def run(self, context: Context) -> Facts:
        return self.train(self.objective, context)
