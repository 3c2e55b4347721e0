"""The DVC remote, which is all that pods share with each other and with a laptop."""

import io
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from typing import IO

from teachback.config.secrets import without_secrets
from teachback.errors import UserError
from teachback.pipeline.dvc.lock import Entry
from teachback.pipeline.dvc.objects import (
    ObjectMissing,
    Objects,
    Store,
    default_remote,
    object_path,
)

_AT_ONCE = 8
_TAKEN = (HTTPStatus.CONFLICT, HTTPStatus.PRECONDITION_FAILED)


class Remote:
    """Paths are relative to its root. A file is there whole, or not at all."""

    def __init__(self, store: Store) -> None:
        self.store, self.objects = store, Objects([store])
        with self._explained():
            self._files, self._root = store.file_system

    def read(self, path: str) -> bytes | None:
        with self._explained(), suppress(FileNotFoundError):
            return bytes(self._files.cat_file(self._full(path)))
        return None

    def download(self, path: str, out: Path) -> None:
        out.parent.mkdir(parents=True, exist_ok=True)
        with self._explained():
            self._files.get_file(self._full(path), str(out))

    def write(self, path: str, content: bytes) -> None:
        self.upload(path, io.BytesIO(content))

    def upload(self, path: str, file: IO[bytes]) -> None:
        with self._explained():
            self._files.upload_fobj(file, self._full(path))

    def create(self, path: str, content: bytes) -> bool:
        """Returns False if it is there already. Of two that try at once, one succeeds."""
        if self.store.is_local:
            Path(self._full(path)).parent.mkdir(parents=True, exist_ok=True)
        with self._explained():
            try:
                self._files.fs.pipe_file(self._full(path), content, mode="create")
            except OSError as error:
                # s3fs knows only Amazon's wording of this refusal.
                response = getattr(error.__cause__, "response", {}).get("ResponseMetadata", {})
                if isinstance(error, FileExistsError) or response.get("HTTPStatusCode") in _TAKEN:
                    return False
                raise
        return True

    def exists(self, path: str) -> bool:
        with self._explained():
            return bool(self._files.isfile(self._full(path)))

    def find(self, folder: str) -> list[str]:
        """Every file under it, relative to it."""
        with self._explained():
            self._files.fs.invalidate_cache()
            full = self._full(folder)
            return sorted(each.removeprefix(f"{full}/") for each in self._files.find(full))

    def remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            with self._explained(), suppress(FileNotFoundError):
                self._files.rm_file(self._full(path))

    def has_outputs(self, entry: Entry) -> bool:
        """It reads folders' listings, and no other object."""
        hashes = [each["md5"] for each in entry["outs"]]
        if not self._has_all(hashes):
            return False
        return self._has_all([md5 for each in hashes for md5 in self.objects.files(each).values()])

    def push_outputs(self, entry: Entry, cache: Store) -> None:
        """A folder's listing goes last, because DVC takes it to mean that the files are there."""
        hashes = [each["md5"] for each in entry["outs"]]
        known = Objects([cache, self.store])

        def push(md5: str) -> None:
            if not self.exists(object_path(md5)):
                if not cache.local_file(md5).exists():
                    raise ObjectMissing(f"{md5} is neither in DVC's cache nor on the remote")
                with cache.local_file(md5).open("rb") as file:
                    self.upload(object_path(md5), file)

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            list(pool.map(push, {md5 for each in hashes for md5 in known.files(each).values()}))
            list(pool.map(push, set(hashes)))

    def _has_all(self, hashes: list[str]) -> bool:
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return all(pool.map(self.exists, map(object_path, hashes)))

    def _full(self, path: str) -> str:
        return f"{self._root.rstrip('/')}/{path}"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except Exception as error:  # each kind of remote has errors of its own
            message = f"the DVC remote {self.store.url} failed: {type(error).__name__}: {error}"
            raise UserError(without_secrets(message)) from error


def workspace_remote() -> Remote:
    if not (store := default_remote()):
        raise UserError("pods need a DVC remote: `dvc remote add --default store s3://BUCKET`")
    return Remote(store)
