"""DVC's run cache on the remote, one stage at a time. DVC itself would fetch all of it.

Its keys are internal to DVC. Tests send results both ways between a pod and `dvc repro`.
"""

from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Protocol

from dvc.stage.cache import _get_cache_hash
from dvc.utils.serialize import dumps_yaml, loads_yaml

from teachback.pipeline import layout
from teachback.pipeline.dvc.dvc_yaml import command_line
from teachback.pipeline.dvc.lock import Entry, Lock
from teachback.pipeline.graph import Stage


class RemoteFiles(Protocol):
    def find(self, folder: str) -> list[str]: ...
    def read(self, path: str) -> bytes | None: ...
    def write(self, path: str, content: bytes) -> None: ...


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


def results(remote: RemoteFiles, key: str) -> Iterator[Entry]:
    """Runs that raced leave two. Either is right, because later stages go by its hashes."""
    for name in remote.find(_folder(key)):
        entry: Entry = loads_yaml(remote.read(f"{_folder(key)}/{name}") or b"")
        if entry and key_of(entry) == key:
            yield entry


def store_result(remote: RemoteFiles, entry: Entry) -> None:
    """Only once its outputs are there."""
    if remote.read(path := path_of(entry)) is None:
        remote.write(path, dumps_yaml(entry).encode())


def path_of(entry: Entry) -> str:
    """In a cache or a remote."""
    return f"{_folder(key_of(entry))}/{_get_cache_hash(deepcopy(entry))}"


def _folder(key: str) -> str:
    return f"runs/{key[:2]}/{key}"
