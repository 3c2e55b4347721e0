"""The next teacher: the last one's objective, with a round of back-translation added."""

from pathlib import Path

from teachback.config.languages import Direction
from teachback.stages.job import Context, Facts
from teachback.stages.multitask import MultitaskJob
from teachback.stages.training_data import TrainingData
from teachback.training.examples import Translation
from teachback.training.mixture import Group, Part
from teachback.translation.manifest import ModelManifest, read_manifest

# Beside the bitext. A few lines, repeated to fill their share, would only be memorised.
_MOST_UPSAMPLING = 4.0


class TrainTeacherBt1(MultitaskJob):
    teacher: Path
    bt: dict[Direction, list[Path]]
    bt_round: int
    bt_tag: bool
    bt_share: float | None

    def run(self, context: Context) -> Facts:
        teacher = read_manifest(self.teacher)
        assert isinstance(teacher, ModelManifest)
        return self.train(teacher.objective, context)

    def parts(self, direction: Direction, bitext: Translation, data: TrainingData) -> Group:
        if not self.bt.get(direction):
            return [Part(bitext)]
        name = f"bt{self.bt_round}/{direction}"
        synthetic = data.back_translated(name, self.bt[direction], self.bt_tag, bitext.tags)
        if not (self.bt_share and len(synthetic)):
            return [Part(bitext), Part(synthetic)]
        upsampling = self.bt_share / (1 - self.bt_share) * len(bitext) / len(synthetic)
        if upsampling > _MOST_UPSAMPLING:
            upsampling, weight = _MOST_UPSAMPLING, _MOST_UPSAMPLING * len(synthetic)
            data.events.warn(
                f"{name}: {len(synthetic):,} pairs are too few for bt_share, "
                f"so their share is {weight / (weight + len(bitext)):.0%}"
            )
        return [Part(bitext), Part(synthetic, upsampling)]
