"""The second teacher: the first one's objective, with its back-translations added."""

from pathlib import Path

from teachback.config.languages import Direction
from teachback.stages.job import Context, Facts
from teachback.stages.multitask import MultitaskJob
from teachback.stages.training_data import TrainingData
from teachback.training.examples import Translation
from teachback.training.mixture import Group, Part
from teachback.translation.manifest import ModelManifest, read_manifest


class TrainTeacherBt1(MultitaskJob):
    teacher: Path
    bt1: dict[Direction, list[Path]]
    bt_share: float | None

    def run(self, context: Context) -> Facts:
        teacher = read_manifest(self.teacher)
        assert isinstance(teacher, ModelManifest)
        return self.train(teacher.objective, context)

    def parts(self, direction: Direction, bitext: Translation, data: TrainingData) -> Group:
        if not self.bt1.get(direction):
            return [Part(bitext)]
        synthetic = data.back_translated(f"bt1/{direction}", self.bt1[direction], bitext.tags)
        upsampling = 1.0
        if self.bt_share and len(synthetic):
            upsampling = self.bt_share / (1 - self.bt_share) * len(bitext) / len(synthetic)
        return [Part(bitext), Part(synthetic, upsampling)]
