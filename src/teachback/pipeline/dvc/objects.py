"""Reads what DVC has stored, by its hash, from a cache or a remote. It needs no checkout."""

import hashlib
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Self

from teachback.config.secrets import without_secrets
from teachback.errors import UserError
from teachback.files import replacing

_FOLDER = ".dir"  # ends the hash of a folder's listing
# The settings of DVC's remotes that are no secret, and name nothing on this machine.
_SAFE_TO_SHARE = re.compile(
    r"endpointurl|oss_endpoint|region|port|user|projectname|account_name|tenant_id|client_id"
    r"|use_ssl|use_https|ssl_verify|allow_anonymous_login|exclude_\w+_credential"
    r"|sse|sse_kms_key_id|acl|grant_\w+|replication|(\w+_)?timeout|version_aware|worktree"
)
_DEFAULTS = (("use_ssl", True), ("allow_anonymous_login", False))  # DVC fills these in
_READS_OF_EACH_STORE = 2  # a download may be damaged on its way


class ObjectMissing(UserError):
    pass


class StoreUnreachable(ObjectMissing):
    """The object may be there all the same."""


class ObjectDamaged(UserError):
    def __init__(self, md5: str, stores: Sequence["Store"]) -> None:
        where = without_secrets(", ".join(dict.fromkeys(each.url for each in stores)))
        super().__init__(
            f"DVC's copy of {md5} in {where} is damaged; "
            "delete it there, and fetch or push it again"
        )
        self.md5 = md5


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

    @property
    def is_version_aware(self) -> bool:
        """Such a remote keeps files under their paths, so nothing is found there by its hash."""
        flags = (self.options.get(key) for key in ("version_aware", "worktree"))
        return any(str(flag).lower() == "true" for flag in flags)

    @property
    def has_own_certificate(self) -> bool:
        return str(self.options.get("ssl_verify", True)).lower() not in ("true", "false")

    def shareable(self) -> "Store":
        """Whoever reads from it brings their own credentials."""
        options = {
            key: without_secrets(str(value))
            for key, value in self.options.items()
            if _SAFE_TO_SHARE.fullmatch(key) and (key, value) not in _DEFAULTS
        }
        if self.has_own_certificate:
            del options["ssl_verify"]
        return Store(without_secrets(self.url), options)

    def local_file(self, md5: str) -> Path:
        return Path(self.url, object_path(md5))

    def open(self, md5: str) -> IO[bytes]:
        if self.is_version_aware:
            raise UserError("it is version_aware, so only `dvc pull` can read it")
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
    names = sorted(config["remote"], key=lambda name: name != config["core"].get("remote"))
    return [
        Store(str(config["cache"].get("dir", dvc / "cache"))),
        *(_resolved(config, name) for name in names),
    ]


def _resolved(config: Any, name: str) -> Store:
    """DVC turns remote://base/folder into a real address, with the settings of both remotes."""
    from dvc.exceptions import DvcException
    from dvc.fs import get_fs_config

    try:
        return Store.of(get_fs_config(config, name=name))
    except (DvcException, ImportError):  # it fails when it is used, and spares the other remotes
        return Store.of(config["remote"][name])


def default_remote() -> Store | None:
    from dvc.config import Config

    _, *remotes = stores_of()
    if len(remotes) > 1 and not Config(".dvc")["core"].get("remote"):
        raise UserError("say which DVC remote the pods use: `dvc remote default NAME`")
    return remotes[0] if remotes else None


def named_remote(name: str) -> Store | None:
    from dvc.config import Config

    config = Config(".dvc")
    return _resolved(config, name) if name.lower() in config["remote"] else None


def add_remote(name: str, store: Store) -> None:
    from dvc.config import Config

    with Config(".dvc").edit() as config:
        config["remote"][name] = {"url": store.url, **store.options}


class Objects:
    def __init__(self, stores: Sequence[Store]) -> None:
        self.stores = list(stores)
        self._unreachable: dict[str, str] = {}  # and why

    @classmethod
    def in_cache(cls) -> Self:
        """The workspace's, and no remote."""
        return cls(stores_of()[:1])

    def read(self, md5: str) -> bytes:
        self._fetch(md5, content := io.BytesIO())
        return content.getvalue()

    def has(self, md5: str) -> bool:
        for _, file in self._copies(md5):
            file.close()
            return True
        return False

    def files(self, md5: str) -> dict[str, str]:
        """The hash of each file in a folder. Of a file, none."""
        entries = json.loads(self.read(md5)) if is_folder(md5) else []
        return {entry["relpath"]: entry["md5"] for entry in entries}

    def contents(self, hashes: Iterable[str]) -> set[str]:
        """The files in those that are folders."""
        return {file for md5 in hashes for file in self.files(md5).values()}

    def add_to(self, cache: Store, md5: str) -> None:
        """A file, or a folder's listing. It appears whole and right, or not at all."""
        with replacing(cache.local_file(md5)) as partial:
            self._copy_object(md5, partial)

    def copy(self, md5: str, out: Path, leave_out: Collection[str] = ()) -> None:
        """A file or a folder, less any files with those names."""
        if is_folder(md5):
            out.mkdir(parents=True, exist_ok=True)
            for name, own_md5 in self.files(md5).items():
                if not (out / name).resolve().is_relative_to(out.resolve()):
                    raise UserError(f"{md5} lists {name}, which is outside its folder")
                if Path(name).name not in leave_out:
                    self.copy(own_md5, out / name)
            return
        self._copy_object(md5, out)

    def _copy_object(self, md5: str, out: Path) -> None:
        out.parent.mkdir(parents=True, exist_ok=True)
        try:
            with out.open("wb") as target:
                self._fetch(md5, target)
        except BaseException:
            out.unlink(missing_ok=True)
            raise

    def _fetch(self, md5: str, target: IO[bytes]) -> None:
        """From the first store whose copy has the right hash."""
        damaged = []
        for _ in range(_READS_OF_EACH_STORE):
            for store, source in self._copies(md5):
                target.seek(0)
                target.truncate()
                digest = hashlib.md5(usedforsecurity=False)
                with source:
                    while block := source.read(1 << 20):
                        digest.update(block)
                        target.write(block)
                if digest.hexdigest() == md5.removesuffix(_FOLDER):
                    return
                damaged.append(store)
            if not damaged:
                raise self._missing(md5)
        raise ObjectDamaged(md5, damaged)

    def _copies(self, md5: str) -> Iterator[tuple[Store, IO[bytes]]]:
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
            yield store, file

    def _missing(self, md5: str) -> ObjectMissing:
        tried = ", ".join(each.url + self._unreachable.get(each.url, "") for each in self.stores)
        remedy = "run `dvc push` on the machine that made it"
        if len(self.stores) == 1 and self.stores[0].is_local:  # a cache, and no remote
            remedy = (
                "on the machine that made it, run `dvc remote add --default store URL` and "
                "`dvc push`, and commit .dvc/config"
            )
        kind = StoreUnreachable if self._unreachable else ObjectMissing
        return kind(without_secrets(f"{md5} is not in {tried}; {remedy}"))


def is_folder(md5: str) -> bool:
    return md5.endswith(_FOLDER)


def object_path(md5: str) -> str:
    return f"files/md5/{md5[:2]}/{md5[2:]}"
