"""Finds results in history/, whoever made them, so that a stage is restored and not run again."""

from collections.abc import Iterator

from teachback.files import file_digest
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Entry, Lock
from teachback.pipeline.workspace.kept import PlannedJobs


def reusable_entries() -> list[Entry]:
    """Of the planned jobs, with any inputs. Those that `entries_to_return_to` gives come last."""
    jobs, planned = PlannedJobs(), _planned()
    locks = sorted(_stored_locks(), key=lambda lock: lock.jobs_md5 == planned)
    return [entry for lock in locks for _, entry in _entries(lock, jobs)]


def entries_to_return_to(jobs_before: str) -> dict[str, Entry]:
    """Of a stored run with just the planned jobs, unless the workspace has them already.

    Two people may each have trained a stage that their variants share. The later stages of one's
    run can then be restored only on top of that person's model.
    """
    if jobs_before == (planned := _planned()):
        return {}
    same = [lock for lock in _stored_locks() if lock.jobs_md5 == planned]
    return dict(_entries(same[-1], PlannedJobs())) if same else {}


def _entries(lock: Lock, jobs: PlannedJobs) -> Iterator[tuple[str, Entry]]:
    for name, spec in jobs.specs.items():
        if lock.fingerprint(name) != jobs.fingerprints[name] or jobs.refuses_entry_of(name, lock):
            continue
        if not jobs.is_kept(name):
            yield name, lock.stages[name]
        elif entry := lock.entry_reading(name, spec.job.inputs):
            yield name, entry


def _stored_locks() -> list[Lock]:
    """Those that got furthest come last, in the same order on every machine."""
    paths = sorted(layout.HISTORY.glob(f"[!.]*/{layout.DVC_LOCK}"))
    return sorted(map(Lock, paths), key=lambda lock: len(lock.stages))


def _planned() -> str:
    return file_digest(layout.FINGERPRINTS, "md5")
