"""Calls the DVC that is installed beside teachback."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

import psutil

from teachback.errors import UserError
from teachback.pipeline.lock import DAMAGED

# DVC parses and rewrites all of dvc.lock after each stage, which keeps the collector busy.
_PROGRAM = "import gc, sys; gc.set_threshold(100_000); from dvc.cli import main; sys.exit(main())"
_DVC = [sys.executable, "-P", "-c", _PROGRAM]


def repro() -> int:
    """The exit status. DVC, and any stage that fails, print for themselves."""
    stages: list[psutil.Process] = []

    def pass_on(*_: object) -> None:
        """DVC would die of SIGTERM and leave its stage running. It obeys SIGINT between stages."""
        with suppress(psutil.NoSuchProcess):
            stages.extend(psutil.Process(dvc.pid).children(recursive=True))
        dvc.send_signal(signal.SIGINT)
        for stage in stages:
            with suppress(psutil.NoSuchProcess, ProcessLookupError):
                if os.getpgid(stage.pid) == os.getpgrp():  # a stage stops its own trainers
                    stage.terminate()

    with subprocess.Popen([*_DVC, "repro"], env=_environment()) as dvc:
        before = signal.signal(signal.SIGTERM, pass_on)
        while dvc.poll() is None:
            with suppress(KeyboardInterrupt):  # DVC has had it too, and must release its locks
                dvc.wait()
        psutil.wait_procs(stages)
        signal.signal(signal.SIGTERM, before)
    return dvc.returncode


def status() -> dict[str, list[Any]]:
    """What has changed, for each stage that is out of date."""
    command = [*_DVC, "status", "--json"]
    result = subprocess.run(command, env=_environment(), capture_output=True, text=True)
    if result.returncode and "dvc.lock'" in result.stderr:
        raise UserError(DAMAGED)
    if result.returncode:
        raise UserError(f"`dvc status` failed: {result.stderr.strip()}")
    return dict(json.loads(result.stdout))


def _environment() -> dict[str, str]:
    return os.environ | {"DVC_NO_ANALYTICS": "1", "TEACHBACK_PYTHON": sys.executable}
