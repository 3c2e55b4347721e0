"""Calls the DVC that is installed beside teachback."""

import json
import os
import subprocess
import sys
from typing import Any

from teachback.errors import UserError

_DVC = [sys.executable, "-P", "-m", "dvc"]


def repro() -> int:
    """The exit status. DVC, and any stage that fails, print for themselves."""
    with subprocess.Popen([*_DVC, "repro"], env=_environment()) as process:
        while True:
            try:
                return process.wait()
            except KeyboardInterrupt:
                continue  # DVC has had it too, and needs a moment to release its locks


def status() -> dict[str, list[Any]]:
    """What has changed, for each stage that is out of date."""
    command = [*_DVC, "status", "--json"]
    result = subprocess.run(command, env=_environment(), capture_output=True, text=True)
    if result.returncode:
        raise UserError(f"`dvc status` failed: {result.stderr.strip()}")
    return dict(json.loads(result.stdout))


def _environment() -> dict[str, str]:
    return os.environ | {"DVC_NO_ANALYTICS": "1", "TEACHBACK_PYTHON": sys.executable}
