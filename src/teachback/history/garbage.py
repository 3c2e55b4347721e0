"""What DVC's cache holds only for earlier runs, and could make again."""

from collections.abc import Collection, Iterable
from pathlib import Path

from teachback.history.archive import Archive
from teachback.history.run import Run, Step
from teachback.pipeline import layout
from teachback.pipeline.dvc.objects import Objects

# Lineage needs the records and the raw text, which the user may since have overwritten.
_FOR_LINEAGE = (layout.RECORDS, layout.RAW, layout.SPLITS, layout.REPORTS)
_FOR_COMPARING = (layout.HELD_OUT, layout.TRANSLATIONS)
_ALWAYS_KEPT = (*_FOR_LINEAGE, *_FOR_COMPARING, layout.VOCABULARIES)  # which may yet be frozen


def find_garbage(archive: Archive, runs: Collection[Run], models: Collection[str]) -> list[Path]:
    """Files in the cache, sparing those `runs` and `models`. What no run lists is not ours."""
    cache = archive.objects.stores[0]
    local = Objects([cache])

    def with_contents(hashes: Iterable[str]) -> set[str]:
        present = set(filter(local.has, hashes))
        return present.union(*(local.files(md5).values() for md5 in present))

    # Not only the current run's: one that stopped may yet find its later stages unchanged.
    lock, jobs = archive.lock, archive.current_jobs
    spared_steps = [
        *(Step.from_lock(lock, name) for name in lock.stages if name in jobs),
        *(step for run in runs for step in run.steps.values()),
    ]
    outputs = {each for run in archive.runs for step in run.steps.values() for each in step.outputs}
    spared = {
        *models,
        *(each.md5 for step in spared_steps for each in step.outputs),
        *(each.md5 for each in outputs if any(map(each.path.is_relative_to, _ALWAYS_KEPT))),
    }
    garbage = with_contents(each.md5 for each in outputs) - with_contents(spared)
    # Listings go first, so that a folder never seems to be there while its files are not.
    ordered = sorted(garbage, key=lambda md5: not md5.endswith(".dir"))
    return [file for md5 in ordered if (file := cache.local_file(md5)).exists()]
