"""What the stages that train a model share."""

import shutil
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from teachback.config.base import added
from teachback.config.languages import Direction
from teachback.config.models import Architecture, EngineName, Training
from teachback.corpus.extended_vocabulary import extended
from teachback.corpus.filters.funnel import Counts
from teachback.corpus.training_text import record_training_text
from teachback.corpus.vocabulary import Vocabulary
from teachback.files import file_digest
from teachback.stages.job import Context, Input, Job, Learning, Output, Result, SystemPath, paths_in
from teachback.training.data.corpora import TrainingData
from teachback.training.data.examples import Stream
from teachback.training.data.mixture import Mixture
from teachback.training.spec import Checkpoint, Outcome, TrainingContext, TrainingSpec
from teachback.translation.manifest import (
    MANIFEST,
    MEMBERS,
    CombinationManifest,
    ImportedManifest,
    Manifest,
    ModelManifest,
    Prompt,
    TrainedManifest,
    read_manifest,
)
from teachback.translation.sides import read_sides

TRAINING_CHANGE = (
    "its sums round differently, its last checkpoint may win, and a continued model keeps its "
    "vocabulary"
)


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

    vocabulary: Input[Path]  # a model that continues takes from it only what its parent's lacks
    architecture: Architecture
    training: Training
    engine: EngineName = "teachback"
    start_from: Input[SystemPath | None] = None
    takes_parents_shape: bool = added(False)  # in place of `architecture`
    takes_new_vocabulary: bool = added(False)  # even where it could keep its parent's
    out: Output[SystemPath]
    out_checkpoints: Output[Path | None] = None

    @property
    @abstractmethod
    def directions(self) -> list[Direction]: ...

    @property
    def learns(self) -> Learning:
        dev = paths_in([getattr(self, name) for name in self.only_measured_on])
        return Learning(self.architecture, self.vocabulary, self.training, list(dev))

    def data(self, context: Context) -> TrainingData:
        own, out = Vocabulary(self.vocabulary), context.scratch / self.vocabulary.name
        tags = [*own.tags, *self.manifest().source_tags]
        return TrainingData(
            extended(self._parents_vocabulary() or own, tags, own.characters, out),
            self.training.max_sentence_tokens,
            context.events,
            context.scratch,
            self.training.learn_placeholders,
            context.runtime.cores,
            self.training.loanwords,
            self.training.learn_terms,
        )

    @property
    def synthetic_streams(self) -> dict[str, str]:
        """Those that a machine translated, each with its title in the report."""
        return {}

    def summary(self, result: Trained) -> str:
        return f"{result.parameters:,} parameters, {result.updates:,} updates"

    def manifest(self) -> ModelManifest:
        """It is given its direction in the way that its parent was, wherever that can serve."""
        parent, source_tags = self._parent(), []
        ours = parent if isinstance(parent, ModelManifest) else None
        if isinstance(parent, ModelManifest | ImportedManifest):
            source_tags = parent.source_tags if parent.directions == self.directions else []
        return ModelManifest(
            directions=self.directions,
            architecture=self.shape,
            max_sentence_tokens=self.training.max_sentence_tokens,
            language_tags=len(self.directions) > 1 or bool(ours and ours.language_tags),
            tags_each_side=bool(ours and ours.tags_each_side),
            source_tags=source_tags,
            takes_terms=self.training.learn_terms,
        )

    def prompt(self, direction: Direction) -> Prompt:
        return self.manifest().prompt(direction)

    @property
    def shape(self) -> Architecture:
        parent = self._parent()
        return parent.architecture if parent and self.takes_parents_shape else self.architecture

    @property
    def parent_folder(self) -> Path | None:
        """Of a system of several models, its student. Only a combiner takes a combiner."""
        if not (folder := self.start_from):
            return None
        if self.members and isinstance(read_manifest(folder), CombinationManifest):
            return folder
        return student if (student := folder / MEMBERS[1]).is_dir() else folder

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

        if manifest.architecture != self.architecture:
            shape = ", ".join(f"{key}: {value}" for key, value in manifest.architecture)
            context.events.note(f"it keeps the shape of its parent: {shape}")
        outcome = train_system(
            TrainingSpec(
                manifest, data.vocabulary, self.training, mixture, dev, self.parent_folder
            ),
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

    def _parent(self) -> Manifest | None:
        manifest = read_manifest(folder) if (folder := self.parent_folder) else None
        return manifest if isinstance(manifest, Manifest) else None

    def _parents_vocabulary(self) -> Vocabulary | None:
        """None if it was made for other languages, or is not the same for both sides."""
        parent, folder = self._parent(), self.parent_folder
        if not (parent and folder) or self.takes_new_vocabulary:
            return None
        source, target = (side.vocabulary for side in read_sides(folder, parent))
        is_for_ours = _languages(self.directions) <= _languages(parent.directions)
        return source if is_for_ours and source.pieces == target.pieces else None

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


def _languages(directions: Sequence[Direction]) -> set[str]:
    return {language for each in directions for language in each.languages}
