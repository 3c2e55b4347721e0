"""Says on each model version which run and system it is, and what it scored."""

from collections.abc import Mapping
from statistics import fmean

from mlflow.entities.model_registry import ModelVersion

from teachback.corpus.scored_sets import MAIN_TEST_SET
from teachback.history.run import Run
from teachback.stages.decode.select import Selected
from teachback.stages.evaluate.evaluate import Evaluate
from teachback.stages.record import Record, gather_scores
from teachback.tracking import tags
from teachback.tracking.registry.models import Registry, ancestry_hint
from teachback.tracking.user_edits import unless_edited

DESCRIPTION = "description"
_TAGS = {tags.LABEL, tags.WRITTEN + tags.LABEL, tags.WRITTEN + DESCRIPTION}


def lacks_a_description(registry: Registry, run: Run) -> bool:
    """As when one of those tags was deleted."""
    return any(x.tags[tags.RUN] == run.id and not x.tags.keys() >= _TAGS for x in registry.versions)


def describe_versions(registry: Registry, run: Run, records: Mapping[str, Record]) -> None:
    """Those that this run was the first to have."""
    for version in registry.versions:
        if version.tags[tags.RUN] == run.id and (stage := version.tags[tags.STAGE]) in records:
            result, bleu = records[stage].result, _bleu(stage, run, records)
            score = [] if bleu is None else [f"test BLEU {bleu:.1f}"]
            winner = [result.winner] if isinstance(result, Selected) else []
            _describe(registry, version, " · ".join([*score, *winner]), run.about.label)


def _bleu(stage: str, run: Run, records: Mapping[str, Record]) -> float | None:
    """The mean over its primary directions. A student that lost its sweep has none."""
    models = {name: run.model(name) for name in run.steps}
    md5 = own.md5 if (own := models[stage]) else None
    copies = {each.path for each in models.values() if each and each.md5 == md5}
    scores = gather_scores(records.values())
    only = run.final_stages.get(stage)
    by_direction = {
        direction: cell["bleu"]
        for record in records.values()
        if isinstance(job := record.job, Evaluate)
        for direction in ([only] if only else run.primary_directions)
        if job.systems.get(direction) in copies
        and (cell := scores.of(MAIN_TEST_SET, job.system, direction))
    }
    return fmean(by_direction.values()) if by_direction else None


def _describe(registry: Registry, version: ModelVersion, summary: str, label: str) -> None:
    """The table of versions shows the tags, and the description's first 32 characters."""
    ancestry = ancestry_hint(version.tags[tags.MD5])
    texts = {DESCRIPTION: f"{summary}\n\n{ancestry}".strip(), tags.LABEL: label}
    held = version.tags | {DESCRIPTION: version.description or ""}
    for key, value in unless_edited(held, texts, [ancestry]).items():
        if key == DESCRIPTION:
            registry.client.update_model_version(version.name, version.version, value)
            version.description = value
        else:
            registry.set_tag(version, key, value)
