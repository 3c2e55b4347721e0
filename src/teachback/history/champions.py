"""Which run's `final` is in use: the latest, or else the champion's. It needs no MLflow."""

from collections.abc import Iterable, Iterator

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.config.outside import IN_HISTORY, LAST_CHAMPION
from teachback.config.params import load_config
from teachback.config.schema import Config
from teachback.corpus.scored_sets import DEV
from teachback.errors import UserError
from teachback.evaluation.measure import metrics_in
from teachback.evaluation.usability import objections
from teachback.history.archive import Archive
from teachback.history.promotions import latest_promotions
from teachback.history.run import Artifact, Run
from teachback.pipeline import layout
from teachback.pipeline.graph import FINAL, final_stage

CANDIDATE = "candidate"  # as a system: the latest run's own `final`


def run_in_use(latest: Run, direction: Direction, archive: Archive, config: Config) -> Run:
    """Whatever `promote` has decided since the latest model was made stands.

    Until then a retrained model waits. Where nothing is tracked there is no `promote`, so it
    takes over unless it is worse on dev.
    """
    if champion := _promoted_since(latest, direction, archive):
        return champion
    if not (parent := continued_run(latest, direction, archive)):
        return latest
    before, now = (x.scores(archive.objects) for x in (parent, latest))
    if any(objections(before, FINAL, [direction], parent.bar)):  # so it never was champion
        return latest
    old, new = (now.of(DEV, x, direction) for x in (LAST_CHAMPION, FINAL))
    metrics = metrics_in(config.selection.metric)
    if not config.tracking.enabled and old and new and sum(new[x] - old[x] for x in metrics) >= 0:
        return latest
    return run_in_use(parent, direction, archive, config)


def continued_run(run: Run, direction: Direction, archive: Archive) -> Run | None:
    """For a run of `retrain`, the one whose `final` it continues."""
    uri = run.about.sources.get(layout.RAW / f"imported-{LAST_CHAMPION}" / str(direction))
    return next((x for x in archive.stored if uri == history_uri(x, final_stage(direction))), None)


def history_uri(run: Run, stage: str) -> str:
    return f"{IN_HISTORY}{run.id}/{stage}"


def final_model(run: Run, direction: Direction) -> Artifact | None:
    return run.model(final_stage(direction))


def objections_today(
    run: Run, system: str, directions: Iterable[Direction], archive: Archive
) -> Iterator[str]:
    """By the bar that params.yaml has now."""
    bar = load_config().scoring.bar
    for direction in directions:
        scores, model = run.scores(archive.objects), final_model(run, direction)
        # A later run may have scored the same model by what the bar has gained since.
        if model and system == FINAL and bar.keys() - scores.of(DEV, FINAL, direction).keys():
            latest = _runs_with(model.md5, run.decoding, direction, archive)[-1]
            scores = latest.scores(archive.objects)
        yield from objections(scores, system, [direction], bar)


def _runs_with(
    md5: str, decoding: Decoding | None, direction: Direction, archive: Archive
) -> list[Run]:
    same = (x for x in archive.runs if (own := final_model(x, direction)) and own.md5 == md5)
    return [run for run in same if decoding in (None, run.decoding)]


def _promoted_since(latest: Run, direction: Direction, archive: Archive) -> Run | None:
    model, promotion = final_model(latest, direction), latest_promotions().get(str(direction))
    if not (model and promotion):
        return None
    # A later run that only scores the same model again does not make it a new one.
    if promotion.date < _runs_with(model.md5, latest.decoding, direction, archive)[0].about.date:
        return None
    decoding = promotion.decodings[-1] if promotion.decodings else None
    if not (runs := _runs_with(promotion.champions[-1], decoding, direction, archive)):
        raise UserError(
            f"the run of the {direction} champion is not in {layout.HISTORY}/; get it with "
            f"`git pull`, or take the final of run {latest.id} with `--system {CANDIDATE}`"
        )
    return latest if latest in runs else runs[0]
