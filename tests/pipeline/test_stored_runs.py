"""A stored run is read without today's schema or recipe; an earlier release's is migrated."""

import json
from contextlib import chdir
from pathlib import Path

import pytest

from support.tracking import Workspace
from support.workspaces import make_workspace
from teachback.config.migration import CHANGES, Renamed
from teachback.errors import UserError
from teachback.history.archive import Archive

CHANGED = {
    "training.optimizer": "muon",
    "back_translation.rounds": 3,
    "selection.final": "teacher-bt1",
    "data.monolingual.ha": {"path": "corpus/mono/ha.txt", "name": "Folk tales"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = make_workspace(tmp_path_factory.mktemp("stored"), changes=CHANGED)
    Workspace(folder, {}).call("teachback", "run", "--until", "held-out")
    with chdir(folder):
        Archive().store_current("so far")
    return folder


def stored_run(folder, tmp_path, name, edit):
    """From a copy of history/, with one of its files edited."""
    (run,) = folder.glob("history/*/")
    (copy := tmp_path / "history" / run.name).mkdir(parents=True)
    for file in ("dvc.lock", "run.json"):
        text = (run / file).read_text()
        (copy / file).write_text(edit(text) if file == name else text)
    with chdir(tmp_path):
        (found,) = Archive().stored
        assert found.lock.stages
    return found


def test_a_run_is_read_although_its_params_no_longer_parse(folder, tmp_path):
    run = stored_run(folder, tmp_path, "dvc.lock", lambda x: x.replace("dropout:", "unknown:"))
    with pytest.raises(UserError, match="unknown key"):
        _ = run.config

    assert run.settings["student.training.optimizer"] == "muon"
    assert list(map(str, run.primary_directions)) == ["en-ha", "ha-en"]
    assert run.systems["final"][run.primary_directions[0]] == Path("outputs/models/final/en-ha")
    assert run.decoding.beam_size == 2
    assert list(run.outline.source_names.values()) == ["Folk tales"]


def test_its_settings_follow_a_key_that_is_renamed_later(folder, tmp_path):
    run = stored_run(folder, tmp_path, "run.json", str)
    CHANGES.append(Renamed("*.training.optimizer", "optimiser"))
    try:
        assert run.settings["student.training.optimiser"] == "muon"
    finally:
        CHANGES.pop()


@pytest.mark.parametrize(("is_earlier", "shipped"), [(True, "teacher-bt2"), (False, "teacher-bt1")])
def test_teacher_bt1_meant_the_last_teacher_to_an_earlier_release(
    folder, tmp_path, is_earlier, shipped
):
    def edit(text):
        about = json.loads(text)
        return json.dumps({k: v for k, v in about.items() if k != "outline" or not is_earlier})

    run = stored_run(folder, tmp_path, "run.json", edit)
    assert list(run.graph.stages["final-en-ha"].job.candidates) == [shipped]
    assert run.settings["student.training.optimizer"] == "muon"
