"""`dvc exp run --temp` and `--queue` run in a copy of the workspace, which DVC then deletes."""

import os
from pathlib import Path


def workspace_of_experiment() -> Path | None:
    """The real workspace, if this folder is such a copy of it."""
    root = Path(os.environ.get("DVC_ROOT", ".")).resolve()
    return root if Path.cwd().is_relative_to(root / ".dvc/tmp/exps") else None


def experiment_name() -> str:
    return os.environ.get("DVC_EXP_NAME", "")
