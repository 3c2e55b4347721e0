"""What the stages that train a model share."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import ClassVar

from teachback.config.languages import Direction
from teachback.config.models import Architecture, EngineName, Training
from teachback.stages.job import Context, Facts, Job
from teachback.stages.training_data import TrainingData
from teachback.training.course import Course, Site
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
        return {"data": counts, **asdict(outcome)}
