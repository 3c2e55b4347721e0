"""Times a command in several checkouts.

A shared machine's speed drifts within minutes. So they take turns of a few seconds, and each is
paused while another has the machine.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

THIS_CHECKOUT = Path(__file__).resolve().parent.parent
TURN_SECONDS = 5


def start(checkout: Path, folder: Path, *command: str) -> subprocess.Popen[bytes]:
    """`command` starts with a module, such as teachback or dvc."""
    folder.mkdir(exist_ok=True)
    return subprocess.Popen(
        [sys.executable, "-m", *command],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(checkout / "src")},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    )


def in_turns(workspaces: dict[Path, Path], *command: str) -> list[float]:
    """The seconds that it takes in each checkout's workspace."""
    seconds, runs = dict.fromkeys(workspaces, 0.0), dict[Path, subprocess.Popen[bytes]]()
    while waiting := [x for x in workspaces if x not in runs or runs[x].returncode is None]:
        for checkout in waiting:
            started = time.monotonic()
            if checkout not in runs:
                runs[checkout] = start(checkout, workspaces[checkout], *command)
            os.killpg((run := runs[checkout]).pid, signal.SIGCONT)
            with suppress(subprocess.TimeoutExpired):
                run.wait(TURN_SECONDS)
            seconds[checkout] += time.monotonic() - started
            if run.returncode is None:
                os.killpg(run.pid, signal.SIGSTOP)
    if any(run.returncode for run in runs.values()):
        sys.exit(f"`{' '.join(command)}` failed")
    return list(seconds.values())
