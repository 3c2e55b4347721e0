"""Finds results in history/, whoever made them, so that a stage is restored and not run again."""

import json

from teachback.files import file_digest
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Entry, Lock


def reusable_entries() -> list[Entry]:
    """Of the planned jobs, with any inputs. Those that `entries_to_return_to` gives come last."""
    jobs, planned = json.loads(layout.FINGERPRINTS.read_bytes()), _planned()
    locks = sorted(_stored_locks(), key=lambda lock: lock.jobs_md5 == planned)
    return [x.stages[name] for x in locks for name in jobs if x.fingerprint(name) == jobs[name]]


def entries_to_return_to(jobs_before: str) -> dict[str, Entry]:
    """Of a stored run with just the planned jobs, unless the workspace has them already.

    Two people may each have trained a stage that their variants share. The later stages of one's
    run can then be restored only on top of that person's model.
    """
    if jobs_before == (planned := _planned()):
        return {}
    same = [lock for lock in _stored_locks() if lock.jobs_md5 == planned]
    return same[-1].stages if same else {}


def _stored_locks() -> list[Lock]:
    """Those that got furthest come last, in the same order on every machine."""
    paths = sorted(layout.HISTORY.glob(f"[!.]*/{layout.DVC_LOCK}"))
    return sorted(map(Lock, paths), key=lambda lock: len(lock.stages))


def _planned() -> str:
    return file_digest(layout.FINGERPRINTS, "md5")
