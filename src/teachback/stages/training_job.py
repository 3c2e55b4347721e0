"""What the stages that train a model share."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import ClassVar

from teachback.config.languages import Direction
from teachback.config.models import Architecture, EngineName, Training
from teachback.corpus.fetching import file_digest
from teachback.stages.job import Context, Facts, Job
from teachback.stages.training_data import TrainingData
from teachback.training.course import Checkpoint, Course, Site
from teachback.training.examples import Stream
from teachback.training.mixture import Mixture
from teachback.translation.manifest import ModelManifest, TrainedManifest


class TrainingJob(Job):
    resumes: ClassVar[bool] = True

    vocabulary: Path
    architecture: Architecture
    training: Training
    engine: EngineName = "teachback"
    start_from: Path | None = None
    out: Path
    out_checkpoints: Path | None = None

    def data(self, context: Context) -> TrainingData:
        return TrainingData(self.vocabulary, self.training.max_sentence_tokens, context)

    def manifest(self, directions: Sequence[Direction]) -> ModelManifest:
        return ModelManifest(
            directions=list(directions),
            architecture=self.architecture,
            max_sentence_tokens=self.training.max_sentence_tokens,
        )

    def fit(
        self,
        data: TrainingData,
        mixture: Mixture,
        dev: Sequence[Stream],
        manifest: TrainedManifest,
        context: Context,
    ) -> Facts:
        from teachback.fairseq.engine import fairseq_engine
        from teachback.training.engine import own_engine, train_system

        outcome = train_system(
            Course(manifest, data.vocabulary, self.training, mixture, dev, self.start_from),
            Site(context.runtime, context.scratch, context.resume, context.events),
            self.out,
            fairseq_engine if self.engine == "fairseq" else own_engine,
        )
        context.events.note(
            f"dev loss {outcome.dev_loss:.3f} after {outcome.updates:,} updates"
            + (" (stopped early)" if outcome.stopped_early else "")
        )
        counts = {name: funnel.counts() for name, funnel in data.funnels.items()}
        checkpoints = [self._keep(each, context) for each in outcome.checkpoints]
        return {"data": counts, **asdict(outcome), "checkpoints": checkpoints}

    def _keep(self, checkpoint: Checkpoint, context: Context) -> Facts:
        """Its hash is DVC's. One that is not kept is listed all the same."""
        file = checkpoint.file(context.resume)
        if self.out_checkpoints:
            self.out_checkpoints.mkdir(exist_ok=True)
            shutil.copyfile(file, checkpoint.file(self.out_checkpoints))
        facts = {"md5": file_digest(file, "md5"), "kept": bool(self.out_checkpoints)}
        return checkpoint.model_dump() | facts
