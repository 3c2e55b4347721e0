"""What the stages that train a model share."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from teachback.config.languages import Direction
from teachback.config.models import Architecture, EngineName, Training
from teachback.corpus.filters.funnel import Counts
from teachback.corpus.training_text import record_training_text
from teachback.corpus.vocabulary import Vocabulary
from teachback.files import file_digest
from teachback.stages.job import Context, Input, Job, Output, Result, SystemPath, paths_in
from teachback.training.data.corpora import TrainingData
from teachback.training.data.examples import Stream
from teachback.training.data.mixture import Mixture
from teachback.training.spec import Checkpoint, Outcome, TrainingContext, TrainingSpec
from teachback.translation.manifest import (
    MANIFEST,
    ModelManifest,
    Prompt,
    TrainedManifest,
    read_manifest,
)

TRAINING_CHANGE = "the random numbers for noise and dropout are drawn in another order"


class HashedCheckpoint(Checkpoint, frozen=True):
    md5: str  # as DVC hashes it
    kept: bool


class Trained(Outcome, Result, frozen=True):
    in_lineage = ("checkpoints",)
    not_metrics = ("curve", "checkpoints", "dev_loss")

    checkpoints: list[HashedCheckpoint]
    data: dict[str, Counts]  # for each stream


class TrainingJob(Job):
    resumes = True
    only_measured_on: ClassVar[tuple[str, ...]] = ("dev",)  # the inputs that it does not learn from

    vocabulary: Input[Path]
    architecture: Architecture
    training: Training
    engine: EngineName = "teachback"
    start_from: Input[SystemPath | None] = None
    out: Output[SystemPath]
    out_checkpoints: Output[Path | None] = None

    def data(self, context: Context) -> TrainingData:
        return TrainingData(
            Vocabulary(self.vocabulary),
            self.training.max_sentence_tokens,
            context.events,
            context.scratch,
            self.training.learn_placeholders,
            context.runtime.cores,
        )

    @property
    def synthetic_streams(self) -> dict[str, str]:
        """Those that a machine translated, each with its title in the report."""
        return {}

    def summary(self, result: Trained) -> str:
        return f"{result.parameters:,} parameters, {result.updates:,} updates"

    def manifest(self, directions: Sequence[Direction]) -> ModelManifest:
        return ModelManifest(
            directions=list(directions),
            architecture=self.architecture,
            max_sentence_tokens=self.training.max_sentence_tokens,
            language_tags=self.has_language_tags(),
            tags_each_side=self.tags_each_side(),
        )

    def prompt(self, direction: Direction) -> Prompt:
        return self.manifest([direction]).prompt(direction)

    def has_language_tags(self) -> bool:
        return self.tags_each_side()

    def tags_each_side(self) -> bool:
        """Whatever descends from a pretrained model keeps the layout that it was trained with."""
        return bool((parent := self.parent()) and parent.tags_each_side)

    def parent(self) -> ModelManifest | None:
        manifest = self.start_from and read_manifest(self.start_from)
        return manifest if isinstance(manifest, ModelManifest) else None

    def fit(
        self,
        data: TrainingData,
        mixture: Mixture,
        dev: Sequence[Stream],
        manifest: TrainedManifest,
        context: Context,
    ) -> Trained:
        from teachback.fairseq.engine import fairseq_engine
        from teachback.training.engine import own_engine, train_system

        outcome = train_system(
            TrainingSpec(manifest, data.vocabulary, self.training, mixture, dev, self.start_from),
            TrainingContext(context.runtime, context.scratch, context.resume, context.events),
            self.out,
            fairseq_engine if self.engine == "fairseq" else own_engine,
        )
        self._record_training_text()
        context.events.note(
            f"dev loss {outcome.dev_loss:.3f} after {outcome.updates:,} updates"
            + (" (stopped early)" if outcome.stopped_early else "")
        )
        counts = {name: funnel.counts() for name, funnel in data.funnels.items()}
        checkpoints = [self._keep(each, context) for each in outcome.checkpoints]
        return Trained.model_validate(dict(outcome, checkpoints=checkpoints, data=counts))

    def _record_training_text(self) -> None:
        learnt_from = [x for x in self.fields_marked("input") if x not in self.only_measured_on]
        paths = dict.fromkeys(paths_in([getattr(self, name) for name in learnt_from]))
        models = [path for path in paths if (path / MANIFEST).is_file()]
        corpora = [path for path in paths if path.is_dir() and path not in models]
        record_training_text(self.out, corpora, models)

    def _keep(self, checkpoint: Checkpoint, context: Context) -> HashedCheckpoint:
        """One that is not kept is listed all the same."""
        file = checkpoint.file(context.resume)
        if self.out_checkpoints:
            self.out_checkpoints.mkdir(exist_ok=True)
            shutil.copyfile(file, checkpoint.file(self.out_checkpoints))
        md5 = file_digest(file, "md5")
        return HashedCheckpoint(**dict(checkpoint), md5=md5, kept=bool(self.out_checkpoints))
