"""DVC's bookkeeping before and after a stage, without its one-stage-at-a-time loop.

These are the steps of DVC's own `Stage.run`, so the lock, the cache and the run cache end up as
`dvc repro` would leave them. They are internal to DVC: its version is pinned, and tests compare.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any

from dvc.exceptions import DvcException
from dvc.lock import LockError
from dvc.repo import Repo, lock_repo
from dvc.rwlock import rwlock
from dvc.stage.cache import RunCacheNotFoundError
from dvc.stage.loader import StageLoader
from dvc.stage.serialize import to_lockfile
from dvc.utils.serialize import ParseError, dumps_yaml
from dvc.utils.strictyaml import YAMLValidationError

from teachback.errors import UserError
from teachback.files import write_if_changed
from teachback.pipeline import layout
from teachback.pipeline.dvc.cache import Cache
from teachback.pipeline.dvc.lock import DAMAGED, Entry, outputs_of
from teachback.pipeline.graph import CHECK
from teachback.pipeline.workspace.machine import BUSY

_EMPTY_LOCK = "schema: '2.0'\nstages:\n"
_ENTRY = re.compile(r"^  ([^\s:]+):\n(?:   .*\n|\n)*", re.MULTILINE)


@contextmanager
def open_repo() -> Iterator["DvcRepo"]:
    try:
        with Repo(_wait_for_lock=True) as repo, lock_repo(repo), repo.scm_context(quiet=True):
            yield DvcRepo(repo)
    except DvcException as error:
        path = error.path if isinstance(error, ParseError | YAMLValidationError) else ""
        is_of_the_lock = Path(path).name == layout.DVC_LOCK.name
        raise UserError(DAMAGED if is_of_the_lock else f"DVC: {error}") from error


class DvcRepo:
    def __init__(self, repo: Any) -> None:
        self._repo = repo
        self.cache = Cache(repo)
        self._claims: dict[str, ExitStack] = {}

    def require_idle(self) -> None:
        """`dvc repro` holds DVC's lock, as we do now, except while one of its stages is running."""
        try:
            with self._locking([], [str(layout.OUTPUTS.resolve())]):
                pass
        except LockError:
            raise UserError(BUSY) from None

    def changes(self, names: Iterable[str]) -> dict[str, list[Any]]:
        """As `dvc status` has them. A stage has none if its files are up to date."""
        found, verified = {}, dict[str, str]()
        for name in names:
            stage = copy(self._stages[name])
            # DVC would hash an output again for each stage that reads it.
            stage.deps = [
                x for x in stage.deps if verified.get(x.def_path, "") != x.hash_info.value
            ]
            found[name] = [x for x in stage.status().get(name, []) if x != "always changed"]
            if not found[name]:
                verified |= {out.def_path: out.hash_info.value for out in stage.outs}
        return found

    def is_current(self, name: str) -> bool:
        return not self._stages[name].changed()

    def restore(self, name: str) -> bool:
        """Clears the stage's outputs. Returns whether DVC's run cache could put them back."""
        stage = self._stages[name]
        stage.remove_outs()
        try:
            self._repo.stage_cache.restore(stage)
        except RunCacheNotFoundError:
            return False
        stage.save_outs()
        if not all(self.cache.holds(out.hash_info.value) for out in stage.outs):
            stage.remove_outs()  # DVC has restored a damaged file
            return False
        self.commit(name)
        return True

    def restore_entry(self, name: str, entry: Entry) -> bool:
        """That result in place of any other, if it is here and came from the present inputs."""
        stage, wanted = self._stages[name], set(outputs_of(entry).values())
        inputs = {each["path"]: each["md5"] for each in entry.get("deps", [])}
        if (
            wanted == {out.hash_info.value for out in stage.outs}
            or any(out.persist for out in stage.outs)
            or inputs
            != {x.def_path: x.get_hash().value for x in stage.deps if x.def_path in inputs}
            or not all(map(self.cache.holds, wanted))
        ):
            return False
        StageLoader.fill_from_lock(stage, entry)
        return self.restore(name)

    def claim(self, name: str) -> None:
        """Keeps other DVC commands off the stage's files while it runs."""
        stage = self._stages[name]
        stage.save_deps()
        reads, writes = ([each.fs_path for each in files] for files in (stage.deps, stage.outs))
        self._claims[name] = claim = ExitStack()
        claim.enter_context(self._locking(reads, writes))

    def release(self, name: str) -> None:
        self._claims.pop(name).close()

    def commit(self, name: str) -> None:
        stage = self._stages[name]
        stage.save()
        stage.commit()
        self._write_lock_entry(dumps_yaml({"stages": to_lockfile(stage)}))
        self._repo.scm_context.track_file(str(layout.DVC_LOCK))

    def edited_outputs(self) -> list[str]:
        """Those that hold something which DVC's cache does not. `check` rewrites its own."""
        stages = (stage for name, stage in self._stages.items() if name != CHECK)
        outputs = (out for stage in stages for out in stage.outs if out.exists)
        return [str(out) for out in outputs if not out.hash_info or out.changed_checksum()]

    def pull(self) -> None:
        self._repo.pull([str(layout.DVC_YAML)], force=True)  # not data that the user has added

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        """Lets `dvc push` and the like work meanwhile."""
        self._repo.lock.unlock()
        try:
            yield
        finally:
            self._repo.lock.lock()

    @cached_property
    def _stages(self) -> dict[str, Any]:
        return {stage.name: stage for stage in self._repo.stage.load_all(str(layout.DVC_YAML))}

    def _locking(self, reads: list[str], writes: list[str]) -> Any:
        repo = self._repo
        hardlink = repo.config["core"].get("hardlink_lock", False)
        return rwlock(repo.tmp_dir, repo.fs, "teachback", reads, writes, hardlink)

    def _write_lock_entry(self, rendered: str) -> None:
        """DVC would parse and render every other entry too, and a kill could cut the file short."""
        text = layout.DVC_LOCK.read_text("utf-8") if layout.DVC_LOCK.exists() else ""
        entries = {entry[1]: entry[0] for entry in _ENTRY.finditer(text + rendered)}
        # In the order of dvc.yaml, whichever stage ended first.
        ordered = [entries.pop(each) for each in self._stages if each in entries]
        write_if_changed(layout.DVC_LOCK, "".join([_EMPTY_LOCK, *ordered, *entries.values()]))
