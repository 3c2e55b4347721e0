"""The next teacher: the last one's objective, with a round of back-translation added."""

from pathlib import Path

from teachback.config.languages import Direction
from teachback.stages.job import Context, Input, Kind, Role, SystemPath
from teachback.stages.train.multitask import MultitaskJob, TrainedTeacher
from teachback.stages.train.training_job import TRAINING_CHANGE
from teachback.training.data.corpora import TrainingData
from teachback.training.data.mixture import Group, with_share
from teachback.translation.manifest import ModelManifest, read_manifest

_SEED_STEP = 1 << 31  # beyond any seed that a user may give


class TrainNextTeacher(MultitaskJob):
    kind = Kind("teacher_bt1", Role.TRAINING, version=5, change=TRAINING_CHANGE)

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

    def parts(self, direction: Direction, bitext: Group, data: TrainingData) -> Group:
        if not self.bt.get(direction):
            return bitext
        name, prompt = f"bt{self.bt_round}/{direction}", self.prompt(direction)
        synthetic = data.back_translated(name, self.bt[direction], self.bt_tag, prompt)
        return [*bitext, with_share(synthetic, self.bt_share, bitext, data.events)]
