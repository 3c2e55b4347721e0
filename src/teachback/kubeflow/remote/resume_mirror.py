"""Keeps a copy of a stage's resume folder on the remote, for the pod that comes after this one.

Each attempt has a folder of its own there. Its manifest is written last, and lists files as they
were at one instant, so what comes back is what a crash could have left.
"""

import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from teachback.errors import UserError
from teachback.events import Events
from teachback.kubeflow.remote.repeating import repeating
from teachback.kubeflow.remote.store import Remote
from teachback.pipeline.fingerprint import short_hash

_MANIFEST = "manifest.json"


class ResumeMirror:
    def __init__(self, remote: Remote, key: str, folder: Path, events: Events) -> None:
        self._remote, self._folder, self._events = remote, folder, events
        self._attempts = f"teachback/resume/{key}"
        self._own = f"{self._attempts}/{time.time_ns()}-{secrets.token_hex(4)}"
        self._saved: dict[str, str] = {}  # each file's name on the remote

    def restore(self) -> None:
        """From the latest attempt that is whole."""
        listed = self._remote.find(self._attempts)
        for manifest in (each for each in reversed(listed) if each.endswith(_MANIFEST)):
            attempt = f"{self._attempts}/{manifest.partition('/')[0]}"
            names = json.loads(self._remote.read(f"{attempt}/{_MANIFEST}") or "{}")
            try:
                for path, name in names.items():
                    self._remote.download(f"{attempt}/{name}", self._folder / path)
                return
            except UserError:  # it is still running, and has replaced a file
                shutil.rmtree(self._folder, ignore_errors=True)

    @contextmanager
    def saving(self, every_seconds: float) -> Iterator[None]:
        """And once more if the stage fails or is stopped."""
        try:
            with repeating(self._try_to_save, every_seconds):
                yield
        finally:
            self._try_to_save()  # a stage that succeeded has emptied the folder

    def discard(self) -> None:
        self._remote.remove(f"{self._attempts}/{x}" for x in self._remote.find(self._attempts))

    def _try_to_save(self) -> None:
        try:
            self._save()
        except FileNotFoundError:
            pass  # the stage is in the middle of a save of its own
        except UserError as error:
            self._events.warn(f"the work so far is not saved: {error}")

    def _save(self) -> None:
        with ExitStack() as stack:
            # An open file stays whole, whatever then replaces it.
            files = {
                path: stack.enter_context((self._folder / path).open("rb"))
                for path in self._listing()
            }
            inodes = {path: os.fstat(file.fileno()).st_ino for path, file in files.items()}
            names = {path: _name(path, file) for path, file in files.items()}
            if not files or names == self._saved or inodes != self._listing():
                return
            for path, file in files.items():
                if names[path] != self._saved.get(path):
                    self._remote.upload(f"{self._own}/{names[path]}", file)
        self._remote.write(f"{self._own}/{_MANIFEST}", json.dumps(names).encode())
        outdated, self._saved = set(self._saved.values()) - set(names.values()), names
        self._remote.remove(f"{self._own}/{name}" for name in outdated)

    def _listing(self) -> dict[str, int]:
        """Each file's inode. Files that are being written have a dot before their folder's name."""
        files = {path.relative_to(self._folder): path for path in self._folder.rglob("*")}
        return {
            name.as_posix(): path.stat().st_ino
            for name, path in files.items()
            if path.is_file() and not any(part.startswith(".") for part in name.parts)
        }


def _name(path: str, file: IO[bytes]) -> str:
    status = os.fstat(file.fileno())
    return short_hash([path, status.st_ino, status.st_size, status.st_mtime_ns])
