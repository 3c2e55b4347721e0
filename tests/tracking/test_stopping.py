from support.processes import run_doomed
from support.tracking import Workspace
from support.workspaces import make_workspace, run_without_dvc

STAGE = "baseline-en-ha"


def test_a_training_that_is_asked_to_stop_is_killed_in_mlflow_and_has_not_failed(tmp_path):
    changes = {"language_id.default": "none", "tracking": {"project": "stopped"}}
    run_without_dvc(make_workspace(tmp_path, changes=changes), "vocab-en-ha")

    step = "teachback.training.optim.adam.Adam.step"
    assert "stopped, and saved" in run_doomed(tmp_path, STAGE, step, 3, signal="SIGTERM").stderr

    assert [run.info.status for run in Workspace(tmp_path, {}).runs(name=STAGE)] == ["KILLED"]
