"""Plain `dvc repro`, when MLflow is down, a stage is killed, or a run is left unfinished."""

import socket
import sys
from dataclasses import replace

import pytest

from support.processes import wait_until
from support.services import running
from support.tracking import on_servers_only
from support.workspaces import edit_params

pytestmark = on_servers_only
STAGE = "baseline-en-ha"


@pytest.fixture
def workspace(new_workspace, tmp_path):
    return new_workspace(tmp_path / "workspace", **{"language_id.default": "none"})


def steps_logged(workspace, run):
    return sorted(x.step for x in workspace.client.get_metric_history(run.info.run_id, "dev_loss"))


def test_with_the_server_down_training_finishes_and_publish_catches_up(workspace):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}"
        down = replace(workspace, environment={"MLFLOW_TRACKING_URI": address})
        output = down.call("dvc", "repro", STAGE)
        refusal = down.call("teachback", "publish", succeeds=False)

    assert output.count("warning: MLflow at") == 1
    assert "Connection refused" in refusal
    assert "secret" not in output + refusal
    assert "MLflow" not in (workspace.folder / f"outputs/records/{STAGE}.json").read_text()

    workspace.teachback("publish")

    (run,) = workspace.runs(name=STAGE)
    assert steps_logged(workspace, run) == [20, 40, 60, 80]
    assert workspace.versions() == {(STAGE, 1): workspace.locked(STAGE, "models/baseline/en-ha")}


def test_a_killed_stage_does_not_stay_running_and_no_model_is_forgotten(workspace, tmp_path):
    edit_params(workspace.folder, {"training.updates": 10**6, "training.patience": None})

    def live_points():
        runs = workspace.runs(name=STAGE)
        return runs and len(steps_logged(workspace, runs[0])) > 1

    command = [sys.executable, "-m", "dvc", "repro", STAGE]
    with workspace.entered(), running(command, tmp_path / "log"):
        wait_until(live_points)
        workspace.teachback("publish")  # it must tell a live run from a dead one
    assert [run.info.status for run in workspace.runs(name=STAGE)] == ["RUNNING"]
    assert not (workspace.folder / "history").exists()  # nor store a run that is still going

    for updates in (20, 40):
        edit_params(workspace.folder, {"training.updates": updates})
        workspace.call("dvc", "repro", STAGE)
    assert [x.info.status for x in workspace.runs(name=STAGE)] == ["KILLED", "FINISHED", "FINISHED"]
    assert "RUNNING" not in {run.info.status for run in workspace.runs()}

    workspace.teachback("publish")
    assert set(workspace.versions()) == {(STAGE, 1), (STAGE, 2)}
    assert len(workspace.runs(name=STAGE)) == 3
    assert workspace.lineage()[-1]["label"] == "training.updates=40"
