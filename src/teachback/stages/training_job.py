"""What the stages that train a model share."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.models import Architecture, Training
from teachback.stages.job import Context, Facts, Job
from teachback.stages.training_data import TrainingData
from teachback.training.examples import Stream
from teachback.training.mixture import Mixture
from teachback.translation.manifest import WEIGHTS, Manifest, ModelManifest


class TrainingJob(Job):
    vocabulary: Path
    architecture: Architecture
    training: Training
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
        manifest: Manifest,
        context: Context,
    ) -> Facts:
        import torch

        from teachback.training import checkpoints, loop
        from teachback.training.device import prepare_device
        from teachback.training.model import Transformer
        from teachback.training.system import save_system

        settings, events = self.training, context.events
        device = prepare_device(context.runtime)
        torch.manual_seed(settings.seed)
        model = Transformer(
            self.architecture, len(data.vocabulary), settings.dropout, manifest.positions
        )
        if self.start_from:
            checkpoints.start_from(model, self.start_from / WEIGHTS)

        started = time.monotonic()
        pass_tokens = context.runtime.micro_batch_tokens
        outcome = loop.train(
            model.to(device), mixture, dev, settings, pass_tokens, context.scratch, events
        )
        seconds = time.monotonic() - started
        save_system(model, data.vocabulary, manifest, self.out)
        events.note(
            f"dev loss {outcome.dev_loss:.3f} after {outcome.updates:,} updates"
            + (" (stopped early)" if outcome.stopped_early else "")
        )
        return {
            "parameters": sum(parameter.numel() for parameter in model.parameters()),
            "device": device.type,
            "seconds": round(seconds, 1),
            "data": {name: funnel.counts() for name, funnel in data.funnels.items()},
            **asdict(outcome),
        }
