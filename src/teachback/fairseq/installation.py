"""fairseq's pins conflict with DVC's, so it gets a folder that only its own processes can see."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from teachback.errors import UserError
from teachback.files import replacing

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
    requirements = Path(__file__).with_name("requirements.txt")
    try:
        with replacing(folder()) as target:
            options = ["--quiet", "--no-deps", "--target", str(target), "-r", str(requirements)]
            subprocess.run([sys.executable, "-m", "pip", "install", *options], check=True)
    except OSError as error:
        raise UserError(f"{error}; set TEACHBACK_FAIRSEQ to a folder that you can write") from None
    except subprocess.CalledProcessError:
        raise UserError(
            "fairseq could not be installed; it needs pip, a C++ compiler and Python's headers"
        ) from None


def command(tool: str, arguments: Sequence[str]) -> list[str]:
    """What runs `fairseq-<tool>`."""
    if not is_installed():
        raise UserError(NOT_INSTALLED)
    return [sys.executable, "-P", "-m", "teachback.fairseq.launcher", tool, *arguments]
