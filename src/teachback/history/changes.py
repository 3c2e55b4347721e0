"""What differs between two runs: what was changed, what that reran, and how the scores moved."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from teachback.config.languages import Direction
from teachback.config.params import with_variant
from teachback.config.secrets import without_secrets
from teachback.corpus.scored_sets import DEV
from teachback.evaluation.metrics import METRICS
from teachback.evaluation.tables import Entry
from teachback.history.run import Run, Step, flatten
from teachback.pipeline import layout
from teachback.pipeline.dvc.objects import Objects
from teachback.stages.record import Record, gather_scores

_CHANGES_IN_A_LABEL = 3
LONGEST_LABEL = 120


def compare(old: Run, new: Run, objects: Objects) -> dict[str, Any]:
    """As JSON."""
    before, after = old.records(objects), new.records(objects)
    was = gather_scores(before.values())
    text_before, text_after = _scored_text(old, objects), _scored_text(new, objects)
    return {
        "from": old.id,
        "to": new.id,
        "code": {"from": old.about.teachback, "to": new.about.teachback},
        "settings": _changed_settings(old, new),
        "sources": changed_sources(old, new),
        "reran": {
            name: _why(old.steps.get(name), step, before.get(name), after[name])
            for name, step in new.steps.items()
            if old.steps.get(name) != step
        },
        "reused": [name for name, step in new.steps.items() if old.steps.get(name) == step],
        "removed": [name for name in old.steps if name not in new.steps],
        "scores": [
            {"set": x.set_name, "system": x.system, "direction": x.direction}
            | {name: {"from": earlier[name], "to": x.scores[name]} for name in METRICS}
            | {"same_text": text_before(x) == text_after(x)}
            for x in gather_scores(after.values())
            if (earlier := was.of(x.set_name, x.system, x.direction))
        ],
    }


def describe_change(old: Run | None, new: Run) -> str:
    """A label for a run that was given none."""
    if not old:
        return "first run"
    changes = [f"{key}={as_text(each['to'])}" for key, each in _edited_settings(old, new).items()]
    changes = [f"new {name}" for name in changed_sources(old, new)] + changes
    if not changes:
        shared = old.steps.keys() & new.steps.keys()
        if any(old.steps[name].fingerprint != new.steps[name].fingerprint for name in shared):
            return "new code"
        return "rerun" if old.about.is_complete else f"{old.about.label}, continued"
    more = len(changes) - _CHANGES_IN_A_LABEL
    label = ", ".join(changes[:_CHANGES_IN_A_LABEL])[:LONGEST_LABEL]
    return f"{label} and {more} more" if more > 0 else label


def as_text(value: Any) -> str:
    """As it would be written in params.yaml."""
    return without_secrets(value if isinstance(value, str) else json.dumps(value))


def _changed_settings(old: Run, new: Run) -> dict[str, dict[str, Any]]:
    before, after = _shown_settings(old), _shown_settings(new)
    return {
        key: {"from": before.get(key), "to": after.get(key)}
        for key in before | after
        if before.get(key) != after.get(key)
    }


def _edited_settings(old: Run, new: Run) -> dict[str, dict[str, Any]]:
    """Less those that only followed an edit, as each step's training follows `training`."""
    before, after = (flatten(with_variant(x.lock.params, x.lock.trial.variant)) for x in (old, new))
    edits = tuple(f"{key}." for key in before | after if before.get(key) != after.get(key))
    changed = _changed_settings(old, new)
    return {key: each for key, each in changed.items() if f"{key}.".startswith(edits)} or changed


def _shown_settings(run: Run) -> dict[str, Any]:
    return {k: without_secrets(v) if isinstance(v, str) else v for k, v in run.settings.items()}


def changed_sources(old: Run, new: Run) -> dict[str, dict[str, Any]]:
    before, after = _raw_hashes(old), _raw_hashes(new)
    return {
        name: {"from": before[name], "to": after[name]}
        for name in after
        if before.get(name, after[name]) != after[name]
    }


def _raw_hashes(run: Run) -> dict[str, list[str]]:
    return {
        name.removeprefix("ingest-"): [each.md5 for each in step.products]
        for name, step in run.steps.items()
        if step.output_under(layout.RAW)
    }


def _why(old: Step | None, new: Step, before: Record | None, after: Record) -> list[str]:
    if not old or not before:
        return ["new stage"]
    reasons = {
        "source": before.sources != after.sources,
        "settings": before.values != after.values,
        "code": before.code != after.code,
        "inputs": old.inputs != new.inputs,
    }
    return [reason for reason, holds in reasons.items() if holds] or ["run again"]


def _scored_text(run: Run, objects: Objects) -> Callable[[Entry], dict[str, str]]:
    """Gives the hashes of the files on which a score was taken."""
    evaluations, files = run.evaluations(objects), cache(objects.files)

    def hashes(score: Entry) -> dict[str, str]:
        (step, job), is_dev = evaluations[score.system], score.set_name == DEV
        folder = (job.dev if is_dev else job.tests)[Direction.parse(score.direction)]
        found = files(next(each.md5 for each in step.inputs if each.path == folder))
        own = "" if is_dev else f"{score.set_name}/{score.direction}/"
        return {name: md5 for name, md5 in found.items() if name.startswith(own)}

    return hashes
