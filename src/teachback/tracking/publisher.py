"""Brings MLflow up to date with history/. It may be repeated, or cut short at any point."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import get_args

from mlflow.entities import Run as MlflowRun
from mlflow.entities.model_registry import ModelVersion

from teachback.config.trials import MAIN
from teachback.evaluation.usability import is_judged, objections
from teachback.events import Events
from teachback.history.archive import Archive
from teachback.history.garbage import model_made_by
from teachback.history.promotions import Promotion, latest_promotions
from teachback.history.retention import retain_new_runs
from teachback.history.run import Artifact, Run, Step
from teachback.pipeline.dvc.objects import ObjectMissing
from teachback.pipeline.graph import FINAL
from teachback.pipeline.workspace.machine import in_turn
from teachback.stages.record import Record
from teachback.tracking import tags
from teachback.tracking.notes import keep_notes
from teachback.tracking.project import Experiment, Project
from teachback.tracking.pyfunc import Storage
from teachback.tracking.registry.champions import CHAMPION, FinalModel, final_models
from teachback.tracking.registry.descriptions import describe_versions, lacks_a_description
from teachback.tracking.registry.models import Registry
from teachback.tracking.runs.entries import milliseconds, set_tags
from teachback.tracking.runs.pipeline_runs import (
    end_abandoned_runs,
    log_pipeline_run,
    open_pipeline_run,
)
from teachback.tracking.runs.scoreboard import log_scores
from teachback.tracking.runs.stage_runs import StageRuns
from teachback.tracking.views import save_views

_FORM = 3  # raised when runs that are published already should be described anew
_NO_CHAMPION = (
    "{} has no champion, because that model is not available; "
    "push it from the machine that has it, or run `teachback promote`"
)


@dataclass
class Published:
    registry: Registry
    stage_runs: int = 0  # that are new
    versions: int = 0
    is_whole: bool = True  # whether every run could be read

    def __str__(self) -> str:
        return f"{self.stage_runs} new stage runs and {self.versions} new model versions"


def publish(project: Project, archive: Archive, events: Events) -> Published:
    archive.store_current()
    retain_new_runs(archive)
    here = Storage.of([Path.cwd()], archive.objects.stores[1:])
    with in_turn("publish"):
        published = Publisher(project, archive, events, here).publish()
    keep_notes(project, published.registry, archive.stored)
    return published


class Publisher:
    def __init__(
        self, project: Project, archive: Archive, events: Events, storage: Storage
    ) -> None:
        self._project, self._archive, self._events = project, archive, events
        self._objects, self._registry = archive.objects, Registry(project)
        self._storage = storage
        self._result = Published(self._registry)

    def publish(self) -> Published:
        project, stored = self._project, self._archive.stored
        current = self._archive.current if self._archive.current in stored else None
        end_abandoned_runs(project)
        self._registry.restore_tags()
        known = {
            each.data.tags.get(tags.RUN): each
            for each in project.runs("runs", {tags.KIND: tags.PIPELINE})
        }
        versions_before = len(self._registry.versions)
        for run in stored:
            if not (own := known.get(run.id)):
                self._publish_run(run, None)
            elif own.info.lifecycle_stage == "active" and (
                own.data.tags.get(tags.PUBLISHED) != run.about.label
                or own.data.tags.get(tags.PUBLISHED_AS) != self._form
                or (run is current and self._lacks_a_final(run))
            ):
                self._publish_run(run, own)
            elif lacks_a_description(self._registry, run):
                with suppress(ObjectMissing):
                    describe_versions(self._registry, run, run.records(self._objects))
        self._update_registry(current)
        save_views(project)
        self._result.versions = len(self._registry.versions) - versions_before
        return self._result

    def register_early(self, stage: str) -> str:
        """A stage's model, while its run is still going. Returns the version's URI."""
        run, client = self._archive.find(), self._project.client
        record = (step := run.steps[stage]).record(self._objects)
        model = model_made_by(step, record, run)
        assert model, f"{stage} trains nothing"
        if not (version := self._registry.version_of(stage, model.md5, run.decoding)):
            parent = open_pipeline_run(self._project, run.jobs_md5)
            own = self._stage_runs.log(step, record, run, parent)
            version = self._registry.register(stage, model, run, own, self._storage)
            for run_id in (own.info.run_id, parent):
                client.set_terminated(run_id)
        return f"models:/{version.name}/{version.version}"

    @cached_property
    def _stage_runs(self) -> StageRuns:
        return StageRuns(self._project)

    @cached_property
    def _form(self) -> str:
        """Runs are published again into a new form, or an experiment that `mlflow gc` erased."""
        ids = map(self._project.experiment, get_args(Experiment))
        created = (self._project.client.get_experiment(each).creation_time for each in ids)
        return " ".join(map(str, [_FORM, *created]))

    def _publish_run(self, run: Run, known: MlflowRun | None) -> None:
        try:
            records = run.records(self._objects)
        except ObjectMissing as error:
            self._events.warn(f"run {run.id} ({run.title}) is left out: {error}")
            self._result.is_whole = False
            return
        is_new = not (known and tags.PUBLISHED in known.data.tags)
        parent = log_pipeline_run(self._project, run, self._objects, known)
        with self._events.progress(len(run.steps), "stages") as advance:
            for step in run.steps.values():
                self._publish_step(step, records[step.stage], run, parent.run_id, is_new)
                advance(1)
        log_scores(self._project, run, parent, list(records.values()))
        describe_versions(self._registry, run, records)
        client, done = self._project.client, {tags.PUBLISHED_AS: self._form}
        client.set_terminated(parent.run_id, end_time=milliseconds(run.about.date))
        set_tags(client, parent.run_id, done | {tags.PUBLISHED: run.about.label})

    def _publish_step(
        self, step: Step, record: Record, run: Run, parent: str, is_new_run: bool
    ) -> None:
        """A version that the user has deleted comes back only as the current run's `final`."""
        stage_runs = self._stage_runs
        if is_new := not stage_runs.is_published(step):
            stage_runs.log(step, record, run, parent)
        elif self._archive.first_with(step) is run:
            stage_runs.describe(step, record, run)
        is_wanted = (
            is_new
            or (is_new_run and self._is_first_to_decode_so(step, run))
            or (run is self._archive.current and step.stage in run.final_stages)
        )
        if (
            is_wanted
            and (model := model_made_by(step, record, run))
            and self._objects.has(model.md5)
        ):
            self._register(step, model, run)
        if is_new:
            stage_runs.finish(step, run)
            self._result.stage_runs += 1

    def _register(self, step: Step, model: Artifact, run: Run) -> None:
        """A new version's source is the step that trained it: a selection only copies."""
        source = step
        if not (version := self._registry.version_of(step.stage, model.md5, run.decoding)):
            source = run.maker(model.md5)
        elif any(version.tags[tags.RUN] == each.id for each in self._archive.stored):
            return  # it stays with the first run that had it
        self._registry.register(
            step.stage, model, run, self._stage_runs.find(source), self._storage
        )

    def _is_first_to_decode_so(self, step: Step, run: Run) -> bool:
        sharing = (each for each in self._archive.stored if each.steps.get(step.stage) == step)
        return run is next(x for x in sharing if x.decoding == run.decoding)

    def _lacks_a_final(self, run: Run) -> bool:
        return not all(self._final_version(run, x) for x in run.final_stages)

    def _final_version(self, run: Run, stage: str) -> ModelVersion | None:
        model = run.model(stage)
        return self._registry.version_of(stage, model.md5, run.decoding) if model else None

    def _update_registry(self, current: Run | None) -> None:
        runs, promotions = self._archive.stored, latest_promotions()
        ids = {run.id for run in runs}
        for version in self._registry.versions:
            if not self._stage_runs.exists(str(version.run_id)):  # `mlflow gc` took its files too
                self._registry.rewrite(version)
            if version.tags[tags.RUN] in ids:
                self._registry.add_storage(version, self._storage)
        for final in final_models(self._registry, runs):
            for run in self._nominees(final, current):
                if newest := self._final_version(run, final.stage):
                    final.nominate(newest, run, ids)
                    break
            self._restore_champion(final, promotions.get(str(final.direction)))
            final.remember_first_champion()

    def _nominees(self, final: FinalModel, current: Run | None) -> Iterator[Run]:
        """Newest first. A variant or a further seed is an experiment, and moves no alias."""
        if self._archive.lock.trial != MAIN and final.candidate:
            return
        if current and self._archive.lock.trial == MAIN:
            yield current
        yield from (run for run in reversed(self._archive.stored) if run.lock.trial == MAIN)

    def _restore_champion(self, final: FinalModel, promotion: Promotion | None) -> None:
        final.catch_up(promotion)
        if not promotion and final.awaits_first_champion:
            self._choose_first_champion(final)
        elif not final.champion:
            self._events.warn(_NO_CHAMPION.format(final.direction))

    def _choose_first_champion(self, final: FinalModel) -> None:
        """The first usable `final` that was not an experiment."""
        direction, lacks_one, verdicts = str(final.direction), False, []
        for run in self._archive.stored:
            lock = self._archive.lock if run is self._archive.current else run.lock
            if MAIN not in (lock.trial, run.lock.trial) or final.stage not in run.steps:
                continue
            try:
                scores = run.scores(self._objects)
            except ObjectMissing:
                lacks_one = True
                continue
            if verdicts := list(objections(scores, FINAL, [direction], run.bar)):
                continue
            if not (version := self._final_version(run, final.stage)):
                lacks_one = True
            elif is_judged(scores, FINAL, direction):
                self._registry.set_alias(final.stage, CHAMPION, version)
                if lacks_one:
                    self._events.warn(
                        f"the first {final.stage} is not available, so the next becomes champion"
                    )
                return
        if verdicts:
            self._events.warn(f"{verdicts[0]} It does not become champion")
        elif lacks_one:
            self._events.warn(_NO_CHAMPION.format(direction))
