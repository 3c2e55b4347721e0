"""Reads what DVC has stored, by its hash, from a cache or a remote. It needs no checkout."""

import hashlib
import json
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from teachback.config.secrets import without_secrets
from teachback.errors import UserError
from teachback.files import file_digest

_FOLDER = ".dir"  # ends the hash of a folder's listing
_SAFE_TO_SHARE = ("endpointurl", "region")


class ObjectMissing(UserError):
    pass


@dataclass(frozen=True)
class Store:
    """A DVC cache or remote, as DVC's settings for a remote describe it. Both have one layout."""

    url: str
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Store":
        return cls(str(settings["url"]), {k: v for k, v in settings.items() if k != "url"})

    @property
    def is_local(self) -> bool:
        return "://" not in self.url

    def shareable(self) -> "Store":
        """Whoever reads from it brings their own credentials."""
        options = {k: without_secrets(v) for k, v in self.options.items() if k in _SAFE_TO_SHARE}
        return Store(without_secrets(self.url), options)

    def local_file(self, md5: str) -> Path:
        return Path(self.url, object_path(md5))

    def open(self, md5: str) -> IO[bytes]:
        if self.is_local:
            return self.local_file(md5).open("rb")
        file_system, root = self.file_system
        file: IO[bytes] = file_system.open(file_system.join(root, object_path(md5)), "rb")
        return file

    @cached_property
    def file_system(self) -> tuple[Any, str]:
        """DVC's, and the path of this store in it."""
        from dvc.fs import get_cloud_fs

        file_system, settings, root = get_cloud_fs({}, url=self.url, **self.options)
        return file_system(**settings), root


def stores_of(workspace: Path = Path()) -> list[Store]:
    """Its cache, then its default remote, then its other remotes."""
    from dvc.config import Config

    if not (dvc := workspace.resolve() / ".dvc").is_dir():
        raise UserError("this folder has no .dvc; go to a workspace, or run `teachback init DIR`")
    config = Config(str(dvc))
    remotes = sorted(config["remote"].items(), key=lambda x: x[0] != config["core"].get("remote"))
    return [
        Store(str(config["cache"].get("dir", dvc / "cache"))),
        *(Store.of(each) for _, each in remotes),
    ]


def default_remote() -> Store | None:
    from dvc.config import Config

    _, *remotes = stores_of()
    if len(remotes) > 1 and not Config(".dvc")["core"].get("remote"):
        raise UserError("say which DVC remote the pods use: `dvc remote default NAME`")
    return remotes[0] if remotes else None


class Objects:
    def __init__(self, stores: Sequence[Store]) -> None:
        self.stores = list(stores)
        self._unreachable: dict[str, str] = {}  # and why

    def read(self, md5: str) -> bytes:
        with self._open(md5) as file:
            content = file.read()
        _verify(hashlib.md5(content, usedforsecurity=False).hexdigest(), md5)
        return content

    def has(self, md5: str) -> bool:
        try:
            with self._open(md5):
                return True
        except ObjectMissing:
            return False

    def files(self, md5: str) -> dict[str, str]:
        """The hash of each file in a folder. Of a file, none."""
        entries = json.loads(self.read(md5)) if md5.endswith(_FOLDER) else []
        return {entry["relpath"]: entry["md5"] for entry in entries}

    def copy(self, md5: str, out: Path, leave_out: Collection[str] = ()) -> None:
        """A file or a folder, less any files with those names."""
        if md5.endswith(_FOLDER):
            out.mkdir(parents=True, exist_ok=True)
            for name, own_md5 in self.files(md5).items():
                if not (out / name).resolve().is_relative_to(out.resolve()):
                    raise UserError(f"{md5} lists {name}, which is outside its folder")
                if Path(name).name not in leave_out:
                    self.copy(own_md5, out / name)
            return
        out.parent.mkdir(parents=True, exist_ok=True)
        with self._open(md5) as source, out.open("wb") as target:
            shutil.copyfileobj(source, target)
        _verify(file_digest(out, "md5"), md5)

    @contextmanager
    def _open(self, md5: str) -> Iterator[IO[bytes]]:
        for store in self.stores:
            if store.url in self._unreachable:
                continue
            try:
                file = store.open(md5)
            except FileNotFoundError:
                continue
            except Exception as error:  # each kind of remote has errors of its own
                self._unreachable[store.url] = f" ({error})"
                continue
            with file:
                yield file
            return
        tried = ", ".join(each.url + self._unreachable.get(each.url, "") for each in self.stores)
        raise ObjectMissing(
            without_secrets(f"{md5} is not in {tried}; run `dvc push` on the machine that made it")
        )


def object_path(md5: str) -> str:
    return f"files/md5/{md5[:2]}/{md5[2:]}"


def _verify(found: str, md5: str) -> None:
    if found != md5.removesuffix(_FOLDER):
        raise UserError(
            f"DVC's copy of {md5} is damaged; delete it there, and fetch or push it again"
        )
