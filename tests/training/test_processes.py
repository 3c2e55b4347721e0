"""Data-parallel training, through the real torchrun and gloo."""

import shutil
from contextlib import chdir

import psutil
import pytest
import torch

from support.events import Listener
from support.models import weights_of
from support.processes import have_ended, start, wait_for_saved, wait_until
from support.workspaces import checked, edit_params, facts, make_workspace, run_without_dvc
from teachback.pipeline import layout
from teachback.pipeline.execution.runner import run_stage
from teachback.training.checkpoints import STATE, load_state

OBJECTIVES = ["mt", "mt-mlm", "mt-dae", "mt-mlm-dae"]


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    folder = make_workspace(
        tmp_path_factory.mktemp("alone"),
        changes={
            "training.updates": 20,
            "training.validate_every": 10,
            # So small that many updates have one MLM example, which leaves a process with none.
            "training.batch_tokens": 48,
            "language_id.default": "none",
        },
    )
    run_without_dvc(folder, *(f"multilingual-{objective}" for objective in OBJECTIVES))
    return folder


@pytest.fixture
def folder(alone, tmp_path):
    folder = shutil.copytree(alone, tmp_path / "a copy: $two")
    edit_params(folder, {"runtime.processes": 2})
    checked(folder)
    return folder


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_two_processes_match_one_with_the_same_total_batch(alone, folder, objective):
    stage = f"multilingual-{objective}"
    with chdir(folder):
        run_stage(stage, events := Listener())

    one, two = facts(alone, stage), facts(folder, stage)
    assert (one["processes"], two["processes"]) == (1, 2)
    assert two["examples_drawn"] == one["examples_drawn"]
    for point in one["curve"] + two["curve"]:
        assert point.pop("target_tokens_per_second") > 0
    assert two["curve"] == [pytest.approx(point, rel=1e-5) for point in one["curve"]]
    assert [update for update, _ in events.points] == [10, 20]
    torch.testing.assert_close(
        *(weights_of(each / layout.MODELS / objective) for each in (alone, folder)),
        atol=1e-5,
        rtol=0,
    )


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_the_team_listens_on_loopback_alone_and_ends_with_its_stage(folder, ending):
    edit_params(folder, {"training.updates": 10**6, "training.patience": None})
    checked(folder)
    with start(folder, "stage", "multilingual-mt") as stage:
        try:
            state = wait_for_saved(folder, STATE)
            group = stage.children(recursive=True)
            sockets = [each for process in group for each in process.net_connections()]
        finally:
            getattr(stage, ending)()
        _, errors = stage.communicate(timeout=60)

    wait_until(lambda: have_ended(group), seconds=30)
    assert len(group) == 3  # with torchrun itself
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    if ending == "terminate":
        assert f"stopped, and saved update {load_state({}, state.parent).update:,};" in errors
