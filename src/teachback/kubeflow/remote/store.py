"""The DVC remote, which is all that pods share with each other and with a laptop."""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from teachback.config.secrets import without_secrets
from teachback.errors import UserError
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Entry
from teachback.pipeline.dvc.objects import (
    ObjectDamaged,
    ObjectMissing,
    Objects,
    Store,
    StoreUnreachable,
    default_remote,
    is_folder,
    object_path,
)

_AT_ONCE = 8
# s3fs holds in memory every part that it is sending, and by default sends ten of 50 MiB a file.
_PARTS_AT_ONCE, _PART_BYTES, _MOST_PARTS = 4, 8 << 20, 10_000
_TAKEN = (HTTPStatus.CONFLICT, HTTPStatus.PRECONDITION_FAILED)


class Remote:
    """Paths are relative to its root. A file is there whole, or not at all."""

    def __init__(self, store: Store) -> None:
        self.store, self.objects = store, Objects([store])
        with self._explained():
            self._files, self._root = store.file_system

    def read(self, path: str) -> bytes | None:
        with self._explained(), suppress(FileNotFoundError):
            self._files.fs.invalidate_cache()  # s3fs would go by a listing that it made earlier
            return bytes(self._files.cat_file(self._full(path)))
        return None

    def download(self, path: str, out: Path) -> None:
        out.parent.mkdir(parents=True, exist_ok=True)
        with self._explained():
            self._files.get_file(self._full(path), str(out), **self._in_parts(_PART_BYTES))

    def write(self, path: str, content: bytes) -> None:
        with NamedTemporaryFile() as file:
            file.write(content)
            file.flush()
            self.upload(path, Path(file.name))

    def upload(self, path: str, file: Path) -> None:
        """By its path: given an open file, DVC commits the parts that were sent before an error."""
        with self._explained():
            part = max(_PART_BYTES, math.ceil(file.stat().st_size / _MOST_PARTS))
            self._files.put_file(str(file), self._full(path), **self._in_parts(part))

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

    def size(self, path: str) -> int | None:
        """None if it is not there."""
        with self._explained(), suppress(FileNotFoundError):
            return int(self._files.size(self._full(path)))
        return None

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

    def fetch(self, md5: str, out: Path) -> None:
        """A file or a whole folder, checked against its hash."""
        with self._explained(), self._discarding_damage():
            self.objects.copy(md5, out)

    def has_outputs(self, entry: Entry) -> bool:
        """It reads listings and records. Of the rest it compares sizes, which shows a cut file."""
        try:
            with self._explained(), self._discarding_damage():
                return all(map(self._has_output, entry["outs"]))
        except ObjectMissing:
            return False

    def pull_outputs(self, entries: Iterable[Entry], cache: Store) -> None:
        """DVC's own `pull` would trust the remote's copies."""
        hashes = {each["md5"] for entry in entries for each in entry.get("outs", [])}
        known = Objects([cache, self.store])

        def pull(md5: str) -> None:
            if not cache.local_file(md5).exists():
                self.objects.add_to(cache, md5)

        with self._explained(), self._discarding_damage(), ThreadPoolExecutor(_AT_ONCE) as pool:
            list(pool.map(pull, known.contents(hashes)))
            list(pool.map(pull, hashes))

    def push_outputs(self, entry: Entry, cache: Store) -> None:
        """A folder's listing goes last, because DVC takes it to mean that the files are there."""
        hashes = [each["md5"] for each in entry["outs"]]
        known = Objects([cache, self.store])

        def push(md5: str) -> None:
            file, size = cache.local_file(md5), self.size(object_path(md5))
            if not file.exists():
                if size is None:
                    raise ObjectMissing(f"{md5} is neither in DVC's cache nor on the remote")
            elif size != file.stat().st_size:
                self.upload(object_path(md5), file)

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            list(pool.map(push, known.contents(hashes)))
            list(pool.map(push, set(hashes)))

    def _has_output(self, output: dict[str, Any]) -> bool:
        md5 = output["md5"]
        if self.size(object_path(md5)) is None:  # this raises if the remote cannot be reached
            return False
        if Path(output["path"]).is_relative_to(layout.RECORDS):
            self.objects.read(md5)
        files = self.objects.files(md5).values() if is_folder(md5) else [md5]
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            sizes = list(pool.map(self.size, map(object_path, files)))
        total = sum(filter(None, sizes))
        return None not in sizes and output.get("size", total) == total

    @contextmanager
    def _discarding_damage(self) -> Iterator[None]:
        """So that the stage that made the object is no longer taken for done."""
        try:
            yield
        except StoreUnreachable as error:  # which is no reason to train a model again
            raise UserError(str(error)) from None
        except ObjectDamaged as error:
            self.remove([object_path(error.md5)])
            raise ObjectMissing(
                f"the remote's copy of {error.md5} was damaged, and has been deleted; "
                "`teachback submit` pushes or makes it again"
            ) from None

    def _in_parts(self, part_bytes: int) -> dict[str, int]:
        is_s3 = self.store.url.startswith("s3://")
        return {"chunksize": part_bytes, "max_concurrency": _PARTS_AT_ONCE} if is_s3 else {}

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
