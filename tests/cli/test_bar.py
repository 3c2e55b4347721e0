"""`export` and `promote` hold a stored run to the bar that params.yaml has today."""

import tarfile
from pathlib import Path

import pytest

from support.tracking import Workspace
from support.workspaces import edit_params


@pytest.fixture
def workspace(tmp_path):
    """Its champions were promoted over earlier ones, and it has no error analysis."""
    with tarfile.open(Path(__file__).parent.parent / "releases/0.3.1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="tar")
    return Workspace(tmp_path / "workspace", {})


def test_export_refuses_only_the_direction_that_misses_the_bar(workspace, tmp_path):
    edit_params(workspace.folder, {"scoring.bar": {"chrf": 1, "missed_names": {"en-ha": 0.5}}})

    refusal = workspace.teachback("export", tmp_path / "both", succeeds=False)
    assert "final en-ha misses scoring.bar: on dev, its missed_names has not been" in refusal
    assert not (tmp_path / "both").exists()
    workspace.teachback("export", tmp_path / "one", "--to", "en")
    workspace.teachback("export", tmp_path / "both", "--force")
    assert "**final en-ha misses scoring.bar" in (tmp_path / "both/README.md").read_text()


def test_promote_refuses_a_candidate_until_it_meets_the_bar(workspace):
    promote = ("promote", "--to", "en")
    workspace.teachback(*promote, "--rollback")

    edit_params(workspace.folder, {"scoring.bar": {"missed_names": 0.5}})
    assert "misses scoring.bar" in workspace.teachback(*promote, succeeds=False)
    edit_params(workspace.folder, {"scoring.bar": {"chrf": 1}})
    assert "is now champion" in workspace.teachback(*promote)
