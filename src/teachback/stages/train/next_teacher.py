"""The next teacher: the last one's objective, with a round of back-translation added."""

from pathlib import Path

from teachback.config.languages import Direction
from teachback.stages.job import Context, Input, Kind, Role, SystemPath
from teachback.stages.train.multitask import MultitaskJob, TrainedTeacher
from teachback.stages.train.training_job import TRAINING_CHANGE
from teachback.training.data.encoding import TrainingData
from teachback.training.data.examples import Translation
from teachback.training.data.mixture import Group, Part
from teachback.translation.manifest import ModelManifest, read_manifest

# Beside the bitext. A few lines, repeated to fill their share, would only be memorised.
_MOST_UPSAMPLING = 4.0
_SEED_STEP = 1 << 31  # beyond any seed that a user may give


class TrainNextTeacher(MultitaskJob):
    kind = Kind(
        "teacher_bt1",
        Role.TRAINING,
        version=2,
        change=f"each round has an order of its own, {TRAINING_CHANGE}",
    )

    teacher: Input[SystemPath]
    bt: Input[dict[Direction, list[Path]]]
    bt_round: int
    bt_tag: bool
    bt_share: float | None

    def run(self, context: Context) -> TrainedTeacher:
        teacher = read_manifest(self.teacher)
        assert isinstance(teacher, ModelManifest)
        # With the last model's seed, it would meet the same examples and noise in the same order.
        training = self.training.model_copy(
            update={"seed": self.training.seed + self.bt_round * _SEED_STEP}
        )
        return self.model_copy(update={"training": training}).train(teacher.objective, context)

    @property
    def synthetic_streams(self) -> dict[str, str]:
        name = f"bt{self.bt_round}"
        return {f"{name}/{each}": f"{name} {each}" for each in self.bt if self.bt[each]}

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
