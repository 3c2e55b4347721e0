"""fairseq's pins conflict with DVC's, so it gets a folder that only its own processes can see."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.resources import as_file, files
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.errors import UserError

VERSION = "0.12.2"
NOT_INSTALLED = "fairseq is not installed; run `teachback fairseq install`"
# Set in the environment of a fairseq that must end when its parent does.
SUPERVISED = "TEACHBACK_SUPERVISED"


def folder() -> Path:
    """Inside the Python environment by default, because it is compiled for that Python."""
    chosen = os.environ.get("TEACHBACK_FAIRSEQ") or Path(sys.prefix, "share", "teachback")
    return Path(chosen).absolute() / f"fairseq-{VERSION}"


def is_installed() -> bool:
    return (folder() / "fairseq").is_dir()


def install() -> None:
    """It appears whole or not at all."""
    try:
        folder().parent.mkdir(parents=True, exist_ok=True)
        staging = TemporaryDirectory(prefix=".partial-", dir=folder().parent)
    except OSError as error:
        raise UserError(f"{error}; set TEACHBACK_FAIRSEQ to a folder that you can write") from None
    with staging, as_file(files("teachback.fairseq") / "requirements.txt") as requirements:
        target = Path(staging.name, "packages")
        options = ["--quiet", "--no-deps", "--target", str(target), "-r", str(requirements)]
        if subprocess.run([sys.executable, "-m", "pip", "install", *options]).returncode:
            raise UserError(
                "fairseq could not be installed; it needs pip, a C++ compiler and Python's headers"
            )
        shutil.rmtree(folder(), ignore_errors=True)
        target.rename(folder())


def command(tool: str, arguments: Sequence[str]) -> list[str]:
    """What runs `fairseq-<tool>`."""
    if not is_installed():
        raise UserError(NOT_INSTALLED)
    return [sys.executable, "-P", "-m", "teachback.fairseq.launcher", tool, *arguments]
