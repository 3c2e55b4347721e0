"""Creates a workspace, and keeps its generated files up to date."""

import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from teachback.config.params import PARAMS
from teachback.errors import UserError
from teachback.files import write_if_changed
from teachback.pipeline import layout
from teachback.pipeline.dvc.dvc_yaml import GENERATED, render_dvc_yaml
from teachback.pipeline.graph import Graph

NOTES = layout.HISTORY / "notes.jsonl"  # a copy of what people wrote in MLflow

_DVC_CONFIG = """\
[core]
    analytics = false
    check_update = false
{no_git}[cache]
    type = "reflink,hardlink,copy"
"""
_NOT_FOR_DVC = [
    f"/{layout.LOCAL}/",
    "/.venv/",
    f"/{layout.MLFLOW_DATABASE}*",
    f"/{layout.MLFLOW_ARTIFACTS}/",
]
_IGNORED = {
    ".gitignore": [f"/{layout.OUTPUTS}/", f"/{layout.REPORTS}/", "/dvc_plots/", *_NOT_FOR_DVC],
    ".dvcignore": _NOT_FOR_DVC,
    ".dvc/.gitignore": ["/config.local", "/tmp", "/cache"],
}
_KEEP_OURS = "keep-ours"
# The first two say which run a workspace holds. The other side's run is in history/.
_MERGING = [
    f"/{layout.DVC_YAML} merge={_KEEP_OURS}",
    f"/{layout.DVC_LOCK} merge={_KEEP_OURS}",
    f"/{layout.HISTORY}/*/* merge={_KEEP_OURS}",
    f"/{layout.HISTORY}/*.jsonl merge=union",
]


def create_workspace(folder: Path, params: str, graph: Graph) -> None:
    """Adds to a folder that exists, and replaces nothing in it."""
    for path in (PARAMS, layout.DVC_YAML, layout.OUTPUTS, layout.REPORTS):
        if (folder / path).exists():
            raise UserError(f"{folder / path} already exists; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    has_git = bool(shutil.which("git"))
    if has_git and not (folder / ".git").exists():  # DVC wants to be at the root of a repository
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    if not (dvc_config := folder / ".dvc" / "config").exists():
        no_git = "" if has_git else "    no_scm = true\n"
        write_if_changed(dvc_config, _DVC_CONFIG.format(no_git=no_git))
    write_if_changed(folder / PARAMS, params)
    write_generated_files(graph, folder)


def require_workspace(folder: Path = Path()) -> None:
    if not (folder / ".dvc").is_dir():
        raise UserError("this folder has no .dvc; make a workspace with `teachback init DIR`")


def write_generated_files(graph: Graph, folder: Path = Path()) -> None:
    dvc_yaml = folder / layout.DVC_YAML
    require_workspace(folder)
    if dvc_yaml.exists() and not dvc_yaml.read_bytes().startswith(GENERATED.encode()):
        raise UserError(f"{dvc_yaml} was not written by teachback; move it out of the way")
    for name, patterns in _IGNORED.items():
        _add_lines(folder / name, patterns)
    _set_up_merging(folder)
    keep_mlflow_private(folder)
    write_if_changed(dvc_yaml, render_dvc_yaml(graph))
    launcher = (
        files("teachback.pipeline.workspace").joinpath("stage.sh").read_text(encoding="utf-8")
    )
    write_if_changed(folder / layout.LAUNCHER, launcher)
    write_if_changed(folder / layout.PYTHON, sys.executable + "\n")


def keep_mlflow_private(folder: Path = Path()) -> None:
    """With its backups and copies. SQLite gives a new journal the mode of its database."""
    for name in (f"{layout.MLFLOW_DATABASE}*", layout.MLFLOW_ARTIFACTS, NOTES):
        for path in folder.glob(str(name)):
            with suppress(OSError):  # it is another user's, or the file system has no modes
                if (mode := path.stat().st_mode) & 0o077:
                    path.chmod(mode & ~0o077)


def _set_up_merging(folder: Path) -> None:
    _add_lines(folder / ".gitattributes", _MERGING)
    if (folder / ".git").exists() and shutil.which("git"):  # git does not clone a merge driver
        define = ["git", "config", "--local", f"merge.{_KEEP_OURS}.driver", "true"]
        subprocess.run(define, cwd=folder, capture_output=True)


def _add_lines(path: Path, lines: list[str]) -> None:
    present = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    if missing := [line for line in lines if line not in present]:
        write_if_changed(path, "\n".join(present + missing) + "\n")
