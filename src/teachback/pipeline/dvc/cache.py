"""The workspace's DVC cache: checks what it holds, repairs it, and links to it.

DVC itself trusts any file there that is read-only, so it would restore a damaged one in silence.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from pathlib import Path
from typing import Any

from dvc.repo import Repo
from dvc_data.hashfile import load
from dvc_data.hashfile.build import build
from dvc_data.hashfile.checkout import checkout
from dvc_data.hashfile.db import HashFileDB
from dvc_data.hashfile.hash_info import HashInfo
from dvc_data.hashfile.transfer import transfer
from dvc_objects.errors import ObjectFormatError

from teachback.errors import UserError
from teachback.events import Events
from teachback.files import remove, write_if_changed
from teachback.pipeline.dvc.lock import Entry, Lock, as_yaml, every_reference, outputs_of
from teachback.pipeline.dvc.objects import Objects, Store, stores_of
from teachback.pipeline.dvc.run_cache import key_of, path_of
from teachback.pipeline.source_hash import short_hash

_GUESTS = "teachback-guests"  # in a cache: a file for each workspace that uses it from outside


@contextmanager
def open_cache() -> Iterator["Cache"]:
    """It does not take DVC's lock, so a stage can use it."""
    with Repo() as repo:
        sign_as_guest(Path(repo.cache.local_cache_dir))
        yield Cache(repo)


class Cache:
    def __init__(self, repo: Any) -> None:
        self._repo, self._files = repo, repo.cache.local
        self._store = Store(repo.cache.local_cache_dir)
        self._damaged: set[str] = set()

    def holds(self, md5: str) -> bool:
        """Whether a file, or all of a folder, is there and right. It removes what is damaged."""
        return not self._missing(md5)

    def repair(self, lock: Lock, events: Events) -> None:
        """Of all that the lock and history/ name: from a good copy here, or else from a remote."""
        outputs, references = lock.outputs, every_reference()
        lacking = [(path, md5) for path, md5 in [*outputs, *references] if not self.holds(md5)]
        for path, md5 in lacking:
            self._take_back(path, md5)
        if not self._damaged:
            return
        remotes = Objects(stores_of()[1:])
        affected = {md5 for _, md5 in lacking if self._damaged.intersection(self._missing(md5))}
        for path, md5 in lacking:
            if md5 in affected and not self.holds(md5):
                with suppress(UserError):  # no remote has a good copy
                    self._fetch(md5, remotes)
                outcome = "was fetched again" if self.holds(md5) else "is on no remote"
                events.warn(f"{path} was damaged in DVC's cache, and {outcome}")
        stale = [each for each in lacking if each in references and each[1] in affected]
        remove(*(path for path, _ in stale))  # links to the damaged files
        self.link(stale)

    def link(self, outputs: Iterable[tuple[Path, str]]) -> None:
        """Checks out those that it holds. They are never copied, so they take no room."""
        linking = copy(self._files)
        linking.cache_types = ["reflink", "hardlink", "symlink"]
        for path, md5 in outputs:
            if self.holds(md5):
                stored, where = load(linking, HashInfo("md5", md5)), str(path.absolute())
                checkout(where, self._repo.fs, stored, linking, force=True, state=self._repo.state)

    def remember(self, entries: Iterable[Entry]) -> None:
        """Adds to the run cache, which `dvc push` leaves out. Of two for one job, the last wins."""
        held = (each for each in entries if all(map(self.holds, outputs_of(each).values())))
        for entry in {key_of(each): each for each in held}.values():
            if not (path := Path(self._store.url, path_of(entry))).exists():
                write_if_changed(path, as_yaml(entry))
            if len(list(path.parent.iterdir())) > 1:
                with suppress(PermissionError):  # another user's, in a shared cache
                    os.utime(path)  # DVC takes the newest

    def _missing(self, md5: str) -> list[str]:
        if not self._is_right(md5):
            return [md5]
        return [x for x in Objects([self._store]).files(md5).values() if not self._is_right(x)]

    def _is_right(self, md5: str) -> bool:
        try:  # as DVC checks a writable file: it is read again only if its size or date has changed
            HashFileDB.check(self._files, md5)
        except FileNotFoundError:
            return False
        except ObjectFormatError:
            self._damaged.add(md5)
            return False
        return True

    def _take_back(self, path: Path, md5: str) -> None:
        if not path.exists():
            return
        staging, _, found = build(self._files, str(path.absolute()), self._repo.fs, "md5")
        if found.hash_info.value == md5:
            may_link = "hardlink" in self._files.cache_types
            transfer(staging, self._files, {found.hash_info}, shallow=False, hardlink=may_link)

    def _fetch(self, md5: str, remotes: Objects) -> None:
        while missing := self._missing(md5):  # a folder's listing comes before its files
            for each in missing:
                remotes.add_to(self._store, each)


# Whether other workspaces may depend on this one's DVC cache.
def sign_as_guest(cache: Path) -> None:
    """Nothing else would tell the workspace that holds the cache."""
    if not cache.resolve().is_relative_to(here := Path.cwd()):
        with suppress(OSError):  # it is another user's
            write_if_changed(cache / _GUESTS / short_hash(str(here)), str(here))


def why_cache_may_be_shared() -> str | None:
    if not (cache := _cache_of(Path())).is_relative_to(Path.cwd()):
        return f"DVC's cache, {cache}, is outside this workspace, so others may use it"
    for guest in (Path(file.read_text("utf-8")) for file in cache.glob(f"{_GUESTS}/[!.]*")):
        if _still_uses(guest, cache):
            return f"the workspace {guest} uses this one's DVC cache"
    return None


def _cache_of(workspace: Path) -> Path:
    return Path(stores_of(workspace)[0].url).resolve()


def _still_uses(guest: Path, cache: Path) -> bool:
    try:
        return _cache_of(guest) == cache
    except UserError:  # it is gone
        return False
    except PermissionError:
        return True
