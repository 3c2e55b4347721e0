"""What a run needs of this machine, kept apart from everything that DVC compares."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from teachback.config.base import Settings
from teachback.config.models import Runtime
from teachback.config.origin import Origin
from teachback.errors import UserError
from teachback.pipeline import layout


class Machine(Settings):
    runtime: Runtime
    origins: dict[Path, Origin]
    locked: dict[Path, str]


@contextmanager
def workspace_lock() -> Iterator[None]:
    """A job rewritten under a running stage would label its output with the wrong settings."""
    layout.LOCAL.mkdir(parents=True, exist_ok=True)
    with layout.RUNNING.open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(
                "a stage is running in this workspace; wait for it, or stop it"
            ) from None
        except OSError:
            pass  # a file system without locks
        yield
