"""A bilingual student: bitext, distilled bitext (upsampled) and the last back-translation."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from teachback.config.languages import Direction
from teachback.errors import UserError
from teachback.evaluation.tables import Sweep
from teachback.stages.decode.select import Select, Selected
from teachback.stages.job import Context, Input, Kind, Role
from teachback.stages.record import Record, results
from teachback.stages.train.training_job import TRAINING_CHANGE, Trained, TrainingJob
from teachback.training.data.encoding import TrainingData
from teachback.training.data.mixture import Mixture, Part
from teachback.translation.manifest import ModelManifest, read_manifest


class TrainStudent(TrainingJob):
    kind = Kind(
        "student",
        Role.TRAINING,
        version=2,
        change=f"it keeps its teacher's language tag, {TRAINING_CHANGE}",
    )

    direction: Direction
    bitext: Input[Path | None]
    kd: Input[list[Path]]
    kd_ratio: float
    bt: Input[list[Path]]
    bt_round: int
    bt_tag: bool
    dev: Input[Path]

    def run(self, context: Context) -> Trained:
        data = self.data(context)
        tags = [data.vocabulary.language_tag(self.direction.target)] if self._is_tagged else []
        dev = data.dev("dev", self.dev, self.direction, tags)
        manifest = self.manifest([self.direction]).model_copy(update={"language_tags": bool(tags)})
        return self.fit(data, self.mixture(data, tags), [dev], manifest, context)

    @property
    def _is_tagged(self) -> bool:
        """So that it starts where a multilingual teacher ended."""
        parent = self.start_from and read_manifest(self.start_from)
        return isinstance(parent, ModelManifest) and parent.language_tags

    @property
    def synthetic_streams(self) -> dict[str, str]:
        texts = {"kd": self.kd, f"bt{self.bt_round}": self.bt}
        return {name: f"{name} {self.direction}" for name in texts if texts[name]}

    def mixture(self, data: TrainingData, tags: Sequence[int] = ()) -> Mixture:
        parts = [Part(data.distilled("kd", self.kd, tags), self.kd_ratio)] if self.kd else []
        if self.bitext:
            parts.append(Part(data.genuine("bitext", self.bitext, self.direction, tags)))
        if self.bt:
            name = f"bt{self.bt_round}"
            parts.append(Part(data.back_translated(name, self.bt, self.bt_tag, tags)))
        if not any(len(part.stream) for part in parts):
            raise UserError(
                f"none of the teacher's {self.direction} output is fit to train on; "
                "train the teachers for longer, or set student.use_bitext to true"
            )
        return Mixture.of(parts)


def kd_sweeps(records: Sequence[Record]) -> Iterator[Sweep]:
    """The selections whose candidates are all students."""
    ratio_of = {x.job.out: x.job.kd_ratio for x in records if isinstance(x.job, TrainStudent)}
    for record, choice in results(records, Selected):
        if isinstance(job := record.job, Select) and ratio_of.keys() >= {*job.candidates.values()}:
            ratios = {name: ratio_of[path] for name, path in job.candidates.items()}
            dev_scores = {ratios[name]: mean for name, mean in choice.means.items()}
            yield Sweep(str(next(iter(job.dev))), job.metric, dev_scores, ratios[choice.winner])
