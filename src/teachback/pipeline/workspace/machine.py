"""What a run needs of this machine, kept apart from everything that DVC compares."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from teachback.config.base import Settings
from teachback.config.migration import migrated
from teachback.config.models import Runtime
from teachback.config.sources import Origin
from teachback.config.tracking import Tracking
from teachback.config.trials import MAIN, Trial
from teachback.errors import UserError
from teachback.pipeline import layout

BUSY = "a stage is running in this workspace; wait for it, or stop it"


class Machine(Settings):
    runtime: Runtime
    tracking: Tracking
    origins: dict[Path, Origin]
    locked: dict[Path, str]
    trial: Trial = MAIN


def read_machine() -> Machine:
    try:
        values, _ = migrated(json.loads(layout.MACHINE.read_bytes()))  # it outlasts an upgrade
    except FileNotFoundError:
        raise UserError("no stage has a job here yet; run `teachback plan` first") from None
    return Machine.model_validate_json(json.dumps(values))


@contextmanager
def workspace_lock(shared: bool = False) -> Iterator[None]:
    """Stages share it. A job rewritten under one would label its output with the wrong settings."""
    with _locked(layout.RUNNING, fcntl.LOCK_SH if shared else fcntl.LOCK_EX | fcntl.LOCK_NB):
        yield


def is_running() -> bool:
    try:
        with workspace_lock():
            return False
    except UserError:
        return True


@contextmanager
def in_turn(name: str) -> Iterator[None]:
    """Waits for any other process here that is doing the same thing."""
    with _locked(layout.LOCAL / f"{name}.lock", fcntl.LOCK_EX):
        yield


# `dvc exp run --temp` and `--queue` run in a copy of the workspace, which DVC then deletes.
def workspace_of_experiment() -> Path | None:
    """The real workspace, if this folder is such a copy of it."""
    root = Path(os.environ.get("DVC_ROOT", ".")).resolve()
    return root if Path.cwd().is_relative_to(root / ".dvc/tmp/exps") else None


def experiment_name() -> str:
    return os.environ.get("DVC_EXP_NAME", "")


@contextmanager
def _locked(path: Path, operation: int) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w+") as file:
        try:
            fcntl.flock(file, operation)
        except BlockingIOError:
            raise UserError(BUSY) from None
        except OSError:
            pass  # a file system without locks
        yield
