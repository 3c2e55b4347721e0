"""A file that was put on one of the workspace's DVC remotes, by DVC's own address for it."""

import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from teachback.config.secrets import without_secrets
from teachback.config.sources import ON_REMOTE, Location
from teachback.errors import UserError

_ADDRESS = re.compile(rf"{ON_REMOTE}(?P<remote>[\w.-]+)/.+")


def remotes_named(locations: Iterable[Location]) -> set[str]:
    return {found["remote"] for each in locations if (found := _ADDRESS.fullmatch(each.path))}


def fetch_from_remote(address: str, out: Path) -> Path:
    if not _ADDRESS.fullmatch(address):
        raise UserError(f"write {address} like remote://store/incoming/en-ha.tsv")
    out.parent.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-P", "-m", "dvc", "get-url", "--force", address, str(out)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = done.stderr.strip().partition("\n")[0].removeprefix("ERROR: ")
        raise UserError(
            f"DVC could not fetch {address} ({without_secrets(cause)}); "
            "check the path, and the remote's name in `dvc remote list`"
        )
    if out.is_dir():
        raise UserError(f"{address} is a folder; name each of its files as a source")
    return out
