"""A bilingual student: bitext, its teacher's translations, and the last back-translation."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from teachback.config.base import added
from teachback.config.languages import Direction
from teachback.errors import UserError
from teachback.evaluation.tables import Sweep
from teachback.stages.decode.select import Select, Selected
from teachback.stages.job import Context, Input, Kind, Role
from teachback.stages.record import Record, results
from teachback.stages.train.training_job import TRAINING_CHANGE, Trained, TrainingJob
from teachback.training.data.corpora import TrainingData
from teachback.training.data.mixture import Mixture, Part, with_share
from teachback.translation.manifest import ModelManifest, RescoringManifest, read_manifest


class TrainStudent(TrainingJob):
    kind = Kind("student", Role.TRAINING, version=5, change=TRAINING_CHANGE)

    direction: Direction
    bitext: Input[Path | None]
    kd: Input[list[Path]]
    kd_ratio: float
    bt: Input[list[Path]]
    bt_round: int
    bt_tag: bool
    bt_share: float | None = added(None)
    dev: Input[Path]
    is_distilled: bool = added(False)  # it starts from a rescoring, whose search it keeps

    @property
    def directions(self) -> list[Direction]:
        return [self.direction]

    def run(self, context: Context) -> Trained:
        data = self.data(context)
        dev = data.dev("dev", self.dev, self.direction, self.prompt(self.direction))
        return self.fit(data, self.mixture(data), [dev], self.manifest(), context)

    def manifest(self) -> ModelManifest:
        if not (self.is_distilled and self.start_from):
            return super().manifest()
        rescoring = read_manifest(self.start_from)
        assert isinstance(rescoring, RescoringManifest)
        search = rescoring.search.model_copy(update={"bt_tag": False})  # KD teaches that style
        return super().manifest().model_copy(update={"distilled_search": search})

    @property
    def synthetic_streams(self) -> dict[str, str]:
        texts = {"kd": self.kd, f"bt{self.bt_round}": self.bt}
        return {name: f"{name} {self.direction}" for name in texts if texts[name]}

    def mixture(self, data: TrainingData) -> Mixture:
        prompt = self.prompt(self.direction)
        parts = [Part(data.distilled("kd", self.kd, prompt), self.kd_ratio)] if self.kd else []
        if self.bitext:
            parts += data.genuine("bitext", self.bitext, self.direction, prompt)
        if self.bt:
            bt = data.back_translated(f"bt{self.bt_round}", self.bt, self.bt_tag, prompt)
            parts.append(with_share(bt, self.bt_share, parts, data.events))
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
