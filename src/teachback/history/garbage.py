"""What DVC's cache holds only for earlier runs, and could make again."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from teachback.history.archive import Archive
from teachback.history.run import Artifact, Run, Step
from teachback.pipeline import layout
from teachback.pipeline.dvc.objects import Objects, is_folder
from teachback.stages.job import Role
from teachback.stages.record import Record

# Lineage needs the records and the raw text, which the user may since have overwritten.
_FOR_LINEAGE = (layout.RECORDS, layout.RAW, layout.SPLITS, layout.REPORTS)
_FOR_COMPARING = (layout.HELD_OUT, layout.TRANSLATIONS)
_ALWAYS_KEPT = (*_FOR_LINEAGE, *_FOR_COMPARING, layout.VOCABULARIES)  # which may yet be frozen
# A model's export says which sentences it has seen.
_PREPARED = (layout.CORPORA / "bitext", layout.CORPORA / "monolingual")


@dataclass(frozen=True)
class Garbage:
    outputs: set[str]  # their hashes, whether they are in the cache or not
    files: list[Path]  # in the cache


def models_of(runs: Iterable[Run], objects: Objects) -> set[str]:
    """The hashes of those that are registered when the runs are published."""
    found = set()
    for run in runs:
        for step in run.steps.values():
            if (model := step.output_under(layout.MODELS)) and (
                not objects.has(step.record_md5) or model_made_by(step, step.record(objects), run)
            ):
                found.add(model.md5)
    return found


def model_made_by(step: Step, record: Record, run: Run) -> Artifact | None:
    is_registered = record.role is Role.TRAINING or step.stage in run.final_stages
    return step.output_under(layout.MODELS) if is_registered else None


def find_garbage(archive: Archive, runs: Collection[Run], models: Collection[str]) -> Garbage:
    """Sparing those `runs` and `models`. What no run lists is not ours."""
    cache = archive.objects.stores[0]
    local = Objects([cache])

    def with_contents(hashes: Iterable[str]) -> set[str]:
        present = set(filter(local.has, hashes))
        return present | local.contents(present)

    # Not only the current run's: one that stopped may yet find its later stages unchanged.
    lock, jobs = archive.lock, archive.current_jobs
    spared_steps = [
        *(Step.from_lock(lock, name) for name in lock.stages if name in jobs),
        *(step for run in runs for step in run.steps.values()),
    ]
    outputs = {each for run in archive.runs for step in run.steps.values() for each in step.outputs}
    with_models = (run for run in archive.runs if any(x.md5 in models for x in _products(run)))
    trained_on = (x for run in with_models for x in _products(run) if x.path.parent in _PREPARED)
    spared = {
        *models,
        *(each.md5 for each in trained_on),
        *(each.md5 for step in spared_steps for each in step.outputs),
        *(each.md5 for each in outputs if any(map(each.path.is_relative_to, _ALWAYS_KEPT))),
    }
    unwanted = {each.md5 for each in outputs} - spared
    garbage = with_contents(unwanted) - with_contents(spared)
    # Listings go first, so that a folder never seems to be there while its files are not.
    ordered = sorted(garbage, key=lambda md5: not is_folder(md5))
    return Garbage(unwanted, [file for x in ordered if (file := cache.local_file(x)).exists()])


def _products(run: Run) -> list[Artifact]:
    return [each for step in run.steps.values() for each in step.products]
