"""A bilingual student: bitext, distilled bitext (upsampled) and the last back-translation."""

from pathlib import Path

from teachback.config.languages import Direction
from teachback.errors import UserError
from teachback.stages.job import Context, Facts
from teachback.stages.training_data import TrainingData
from teachback.stages.training_job import TrainingJob
from teachback.training.mixture import Mixture, Part


class TrainStudent(TrainingJob):
    direction: Direction
    bitext: Path | None
    kd: list[Path]
    kd_ratio: float
    bt: list[Path]
    bt_round: int
    bt_tag: bool
    dev: Path

    def run(self, context: Context) -> Facts:
        data = self.data(context)
        dev = data.genuine("dev", self.dev, self.direction)
        return self.fit(data, self.mixture(data), [dev], self.manifest([self.direction]), context)

    def mixture(self, data: TrainingData) -> Mixture:
        parts = [Part(data.distilled("kd", self.kd), self.kd_ratio)] if self.kd else []
        if self.bitext:
            parts.append(Part(data.genuine("bitext", self.bitext, self.direction)))
        if self.bt:
            parts.append(Part(data.back_translated(f"bt{self.bt_round}", self.bt, self.bt_tag)))
        if not any(len(part.stream) for part in parts):
            raise UserError(
                f"none of the teacher's {self.direction} output is fit to train on; "
                "train the teachers for longer, or set student.use_bitext to true"
            )
        return Mixture.of(parts)
