"""The bearer token for KFP's API. A short-lived one is renewed while a command runs."""

import os
import shlex
import subprocess
import time
from pathlib import Path

from teachback.errors import UserError

VARIABLE, COMMAND = "TEACHBACK_KFP_TOKEN", "TEACHBACK_KFP_TOKEN_COMMAND"
FILE = "KF_PIPELINES_SA_TOKEN_PATH"  # Kubeflow sets it in pods, and Kubernetes renews that file
SECONDS_BETWEEN_RENEWALS = 60.0


class Token:
    def __init__(self, given: str | None) -> None:
        self._fixed = (given or os.environ.get(VARIABLE, "")).strip()
        self._printed, self._expiry = "", 0.0

    def current(self) -> str:
        """Empty if there is none."""
        if self._fixed:
            return self._fixed
        if command := os.environ.get(COMMAND):
            if time.monotonic() >= self._expiry:
                self._printed = _output_of(command)
                self._expiry = time.monotonic() + SECONDS_BETWEEN_RENEWALS
            return self._printed
        if not (path := os.environ.get(FILE)):
            return ""
        try:
            return Path(path).read_text(encoding="utf-8").strip()
        except OSError as error:
            raise UserError(f"{FILE}: cannot read {path}: {error.strerror}") from None


def _output_of(command: str) -> str:
    try:
        result = subprocess.run(shlex.split(command), capture_output=True, text=True, check=False)
    except (OSError, ValueError) as error:
        raise UserError(f"{COMMAND} cannot be run: {error}") from None
    if result.returncode or len(result.stdout.split()) != 1:
        raise UserError(f"{COMMAND} must print one token. {result.stderr.strip()}".strip())
    return result.stdout.strip()
