"""A project's finished runs on the remote: a copy of history/, and each cluster run's result."""

import re
from datetime import datetime
from typing import Literal

from teachback.config.base import Settings, added
from teachback.errors import UserError
from teachback.files import write_if_changed
from teachback.history.archive import ABOUT, RUN_FILES
from teachback.history.run import Run
from teachback.kubeflow.remote.store import Remote
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Entry
from teachback.pipeline.workspace.pins import Pin

_NAME = re.compile(r"\w[\w.-]{0,99}")


class ClusterRun(Settings):
    format: Literal[1] = 1
    name: str
    date: datetime
    run: str  # its id in history/
    label: str
    submitted_params: str
    params: str  # with the overrides
    lock: dict[str, Entry]
    pins: dict[str, Pin] = added({})  # those that a scheduled run moved


def require_valid_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise UserError(f"a run's name is up to 100 letters, digits, -, _ and ., not {name!r}")


class Results:
    def __init__(self, remote: Remote, project: str) -> None:
        self._remote, self._root = remote, f"teachback/projects/{project}"

    def store(self, result: ClusterRun) -> None:
        self._remote.write(f"{self._root}/results/{result.name}", result.model_dump_json().encode())

    def add_alias(self, alias: str, name: str) -> None:
        self._remote.write(f"{self._root}/aliases/{alias}", name.encode())

    def every(self) -> list[ClusterRun]:
        """Oldest first."""
        found = map(self._read, self._remote.find(f"{self._root}/results"))
        return sorted(filter(None, found), key=lambda result: result.date)

    def find(self, name: str) -> ClusterRun:
        """By its name, by KFP's id for it, or by its id in history/."""
        require_valid_name(name)
        alias = self._remote.read(f"{self._root}/aliases/{name}")
        if found := self._read(alias.decode() if alias else name):
            return found
        if same := [result for result in self.every() if result.run == name]:
            return same[-1]
        raise UserError(
            f"the run {name} has not finished, or is another project's; "
            "`teachback pull` lists those that have"
        )

    def push_run(self, run: Run) -> None:
        for name in RUN_FILES:  # the last says that the others are there
            content = (layout.HISTORY / run.id / name).read_bytes()
            self._remote.write(f"{self._root}/history/{run.id}/{name}", content)

    def stored_runs(self) -> set[str]:
        listed = self._remote.find(f"{self._root}/history")
        return {each.partition("/")[0] for each in listed if each.endswith(f"/{ABOUT}")}

    def pull_run(self, run_id: str) -> None:
        """Unless it is here already."""
        if not (layout.HISTORY / run_id / ABOUT).exists():
            for name in RUN_FILES:
                content = self._remote.read(f"{self._root}/history/{run_id}/{name}") or b""
                write_if_changed(layout.HISTORY / run_id / name, content.decode())

    def _read(self, name: str) -> ClusterRun | None:
        content = self._remote.read(f"{self._root}/results/{name}")
        return ClusterRun.model_validate_json(content) if content else None
