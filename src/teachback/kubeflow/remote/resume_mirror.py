"""Keeps a copy of a stage's resume folder on the remote, for the pod that comes after this one.

Each attempt has a folder of its own there. Its manifest is written last, and lists files as they
were at one instant, so what comes back is what a crash could have left.
"""

import json
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.errors import UserError
from teachback.events import Events
from teachback.files import file_digest
from teachback.kubeflow.remote.lease import repeating
from teachback.kubeflow.remote.store import Remote
from teachback.pipeline import layout
from teachback.pipeline.fingerprint import short_hash

_MANIFEST = "manifest.json"


class ResumeMirror:
    def __init__(self, remote: Remote, key: str, folder: Path, events: Events) -> None:
        self._remote, self._folder, self._events = remote, folder, events
        self._attempts = f"teachback/resume/{key}"
        self._own = f"{self._attempts}/{time.time_ns()}-{secrets.token_hex(4)}"
        self._saved: dict[str, str] = {}  # each file's name on the remote: VERSION.MD5

    def restore(self) -> None:
        """From the latest attempt that is whole."""
        listed = self._remote.find(self._attempts)
        for manifest in (each for each in reversed(listed) if each.endswith(_MANIFEST)):
            attempt = f"{self._attempts}/{manifest.partition('/')[0]}"
            names = json.loads(self._remote.read(f"{attempt}/{_MANIFEST}") or "{}")
            try:
                for path, name in names.items():
                    self._remote.download(f"{attempt}/{name}", self._folder / path)
                    if name.partition(".")[2] not in ("", file_digest(self._folder / path, "md5")):
                        raise UserError(f"the saved {path} is damaged")
                return
            except UserError as error:  # also if it is still running, and has replaced a file
                self._events.warn(f"passing over the work that an attempt saved: {error}")
                shutil.rmtree(self._folder, ignore_errors=True)

    @contextmanager
    def saving(self, every_seconds: float) -> Iterator[None]:
        """And once more if the stage fails. A pod that is stopped gets no time for that."""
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
        versions = self._listing()
        if not versions or versions == {x: y.partition(".")[0] for x, y in self._saved.items()}:
            return
        with TemporaryDirectory(dir=layout.LOCAL) as folder:
            links = {path: Path(folder, version) for path, version in versions.items()}
            for path, link in links.items():
                link.hardlink_to(self._folder / path)  # it stays whole, whatever then replaces it
            if versions != self._listing():
                return
            names = {}
            for path, link in links.items():
                names[path] = self._saved.get(path, "")
                if not names[path].startswith(link.name):
                    names[path] = f"{link.name}.{file_digest(link, 'md5')}"
                    self._remote.upload(f"{self._own}/{names[path]}", link)
        self._remote.write(f"{self._own}/{_MANIFEST}", json.dumps(names).encode())
        outdated, self._saved = set(self._saved.values()) - set(names.values()), names
        self._remote.remove(f"{self._own}/{name}" for name in outdated)

    def _listing(self) -> dict[str, str]:
        """Each file's version. One that is being written is in a folder that starts with a dot."""
        files = {path.relative_to(self._folder): path for path in self._folder.rglob("*")}
        return {
            name.as_posix(): _version(path)
            for name, path in files.items()
            if path.is_file() and not any(part.startswith(".") for part in name.parts)
        }


def _version(path: Path) -> str:
    status = path.stat()
    return short_hash([str(path), status.st_ino, status.st_size, status.st_mtime_ns])
