"""Which teachback this is."""

import json
import subprocess
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path

_PACKAGE_FOLDER = Path(__file__).parent.parent


def code_version() -> str:
    """Such as `0.1.0`, or `0.1.0+3f2a9c1` from git, or `0.1.0+3f2a9c1.edited`."""
    installed = distribution("teachback")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    commit = origin.get("vcs_info", {}).get("commit_id", "")[:7]
    if origin.get("dir_info", {}).get("editable"):
        with suppress(OSError, subprocess.CalledProcessError):
            commit = _git("rev-parse", "--short=7", "HEAD")
            commit += ".edited" if _git("status", "--porcelain", ".") else ""
    return "+".join(filter(None, [installed.version, commit]))


def _git(*arguments: str) -> str:
    command = ["git", "--no-optional-locks", *arguments]
    done = subprocess.run(command, cwd=_PACKAGE_FOLDER, capture_output=True, text=True, check=True)
    return done.stdout.strip()
