"""A process that trains for this one, and never outlives it to write into a later run's files.

Its standard input is the lifeline: a byte asks it to stop, and the end means that we are gone.
"""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from teachback.errors import UserError, exhaustion, killed
from teachback.training.stop_request import on_stop_request

_LINES_SHOWN = 25


def run_child(
    command: Sequence[str], environment: Mapping[str, str], log: Path, read: Callable[[str], None]
) -> tuple[int, bool]:
    """Gives `read` each line of its output. Returns its status, and whether it was told to stop."""
    lifeline, ours = os.pipe()
    stopping = threading.Event()

    def pass_on() -> None:
        stopping.set()
        with suppress(OSError):
            os.write(ours, b".")

    with log.open("w") as errors, on_stop_request(pass_on):
        child = subprocess.Popen(
            command,
            env=os.environ | environment,
            stdin=lifeline,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            errors="replace",
            start_new_session=True,  # so that Ctrl-C reaches it through us
        )
        try:
            for line in child.stdout or ():
                read(line)
            child.wait()
        finally:
            os.close(lifeline)
            os.close(ours)
            child.communicate()
    return child.returncode, stopping.is_set()


def hold_lifeline(stop: Callable[[], object]) -> None:
    """The child calls this."""

    def watch() -> None:
        while os.read(0, 1):
            stop()
        die()

    threading.Thread(target=watch, daemon=True).start()


def die() -> None:
    """Ends a child, with the processes that it started."""
    if os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


def failure(name: str, status: int, log: Path) -> UserError:
    report = log.read_text(errors="replace")
    if status == -signal.SIGKILL or "SIGKILL" in report:
        return killed(name)
    last_lines = "\n".join(report.splitlines()[-_LINES_SHOWN:])
    return exhaustion(report) or UserError(f"{name} failed:\n{last_lines}")
