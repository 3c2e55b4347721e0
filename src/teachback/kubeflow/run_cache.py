"""DVC's run cache on the remote, one stage at a time. DVC itself would fetch all of it.

Its keys are internal to DVC. Tests send results both ways between a pod and `dvc repro`.
"""

from copy import deepcopy
from pathlib import Path

from dvc.stage.cache import _get_cache_hash
from dvc.utils.serialize import dumps_yaml, loads_yaml

from teachback.kubeflow.remote import Remote
from teachback.pipeline import layout
from teachback.pipeline.dvc_yaml import command_line
from teachback.pipeline.graph import Stage
from teachback.pipeline.lock import Entry, Lock


def entry_before_running(stage: Stage, fingerprint: str, ancestors: Lock) -> Entry:
    """All of its lock entry but the outputs' hashes."""
    made = {Path(x["path"]): x for entry in ancestors.stages.values() for x in entry["outs"]}
    deps = [made[path] for path in sorted(stage.job.inputs, key=Path.as_posix)]
    return {
        "cmd": command_line(stage.name),
        **({"deps": deps} if deps else {}),
        "params": {layout.FINGERPRINTS.as_posix(): {stage.name: fingerprint}},
        "outs": [{"path": path} for path in sorted(map(Path.as_posix, stage.outputs))],
    }


def key_of(entry: Entry) -> str:
    """A hash of the stage's job, its code and its inputs."""
    return str(_get_cache_hash(deepcopy(entry), key=True))


def find_result(remote: Remote, key: str) -> Entry | None:
    """Runs that raced leave two. Either is right, because later stages go by its hashes."""
    for name in remote.find(_folder(key)):
        entry: Entry = loads_yaml(remote.read(f"{_folder(key)}/{name}") or b"")
        if entry and key_of(entry) == key and remote.has_outputs(entry):
            return entry
    return None


def store_result(remote: Remote, entry: Entry) -> None:
    """Only once its outputs are there."""
    path = f"{_folder(key_of(entry))}/{_get_cache_hash(deepcopy(entry))}"
    if not remote.exists(path):
        remote.write(path, dumps_yaml(entry).encode())


def _folder(key: str) -> str:
    return f"runs/{key[:2]}/{key}"
