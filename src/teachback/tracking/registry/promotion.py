"""Moves a direction's `champion`, once both models have translated the same dev set."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

from mlflow.entities.model_registry import ModelVersion

from teachback.config.languages import Direction
from teachback.config.schema import Config
from teachback.corpus.folder import read_column
from teachback.errors import UserError
from teachback.evaluation.metrics import MEASURES
from teachback.evaluation.significance import Bootstrap
from teachback.history.archive import Archive
from teachback.history.champions import objections_today
from teachback.pipeline import layout
from teachback.pipeline.dvc.objects import ObjectMissing
from teachback.pipeline.graph import FINAL
from teachback.tracking import tags
from teachback.tracking.registry.champions import FinalModel, Holder
from teachback.tracking.registry.models import pointer_of


def promote(
    final: FinalModel, number: int | None, force: bool, config: Config, archive: Archive
) -> str:
    """The version with that number, or else the candidate. Returns what happened."""
    registry, champion = final.registry, final.champion
    challenger = (
        registry.with_number(final.stage, number) if number is not None else final.candidate
    )
    if not challenger:
        numbers = ", ".join(str(each.version) for each in registry.versions_of(final.stage))
        raise UserError(f"choose a --version of {registry.name(final.stage)}: it has {numbers}")
    if challenger is champion:
        return f"version {challenger.version} is champion already"
    if not force:
        _require_usable(challenger, final, archive)
    reason = "there was no champion"
    if champion:
        try:
            gain, reason = _compare(challenger, champion, final, config, archive)
        except ObjectMissing as error:
            if not force:
                raise
            pointer_of(challenger).load(config.runtime)  # it at least must work
            gain, reason = -1, f"not compared: {error}"
        if gain < 0 and not force:
            _refuse(challenger, final, f"{reason}. The champion stays; --force moves it")
        reason += " (forced)" if gain < 0 else ""
    final.award([*final.holders, Holder.of(challenger)], reason)
    return f"version {challenger.version} is now champion: {reason}"


def roll_back(final: FinalModel) -> str:
    if not (holders := final.holders[:-1]):
        raise UserError("there is no earlier champion to go back to")
    if not (version := final.version_of(holders[-1])):
        raise UserError(f"the earlier champion, {holders[-1].md5}, is no longer registered")
    final.award(holders, "rolled back")
    return f"version {version.version} is champion again"


def _refuse(version: ModelVersion, final: FinalModel, reason: str) -> NoReturn:
    """It is recorded, so that `translate` and `export` pass over a refused candidate."""
    if final.champion and version is final.candidate:
        final.award(final.holders, f"version {version.version} was refused")
    raise UserError(f"{reason} all the same")


def _require_usable(version: ModelVersion, final: FinalModel, archive: Archive) -> None:
    run = next((each for each in archive.runs if each.id == version.tags[tags.RUN]), None)
    if run and (verdict := next(objections_today(run, FINAL, [final.direction], archive), None)):
        _refuse(version, final, f"{verdict} --force makes version {version.version} champion")


def _compare(
    challenger: ModelVersion,
    champion: ModelVersion,
    final: FinalModel,
    config: Config,
    archive: Archive,
) -> tuple[float, str]:
    """Each decodes with the settings that it is served with."""
    direction, metric = final.direction, config.selection.metric
    sources, references = _dev_set(direction, final.stage, archive)
    bootstrap = Bootstrap(metric, [references], direction.target)
    new, old = (
        bootstrap.resample(pointer_of(each).load(config.runtime).translate(sources, direction))
        for each in (challenger, champion)
    )
    return new.score - old.score, (
        f"on {len(sources):,} dev lines version {challenger.version} scores {new.score:.2f} "
        f"{MEASURES[metric]} and version {champion.version} {old.score:.2f} "
        f"(p = {new.p_value(old):.3f})"
    )


def _dev_set(direction: Direction, stage: str, archive: Archive) -> list[list[str]]:
    """The lines on which the latest `final` was chosen."""
    runs = [run for run in [archive.current, *reversed(archive.runs)] if run and stage in run.steps]
    if not runs:
        raise UserError(f"no run here has a dev set for {direction}; start with `teachback run`")
    step = runs[0].steps[stage]
    (dev,) = (each for each in step.inputs if each.path.is_relative_to(layout.HELD_OUT))
    with TemporaryDirectory() as folder:
        archive.objects.copy(dev.md5, Path(folder))
        return [list(read_column(Path(folder), language)) for language in direction.languages]
