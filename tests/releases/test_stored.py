"""What users stored opens whole. make_fixture.py made each archive, with that release."""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from support.tracking import Workspace
from support.workspaces import checked, edit_params, listed_under, stages_run
from teachback import Translator
from teachback.stages.job import Role

LATER = ("0.2.0", "0.3.0", "0.3.1")
RELEASES = ["0.1.0", *(pytest.param(x, marks=pytest.mark.workflow) for x in LATER)]


@pytest.fixture(scope="module", params=RELEASES)
def unpacked(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(Path(__file__).with_name(f"{request.param}.tar.xz")) as archive:
        archive.extractall(folder, filter="tar")
    return folder


@pytest.fixture(scope="module")
def expected(unpacked):
    return json.loads((unpacked / "expected.json").read_bytes())


@pytest.fixture
def workspace(unpacked, tmp_path):
    return Workspace(shutil.copytree(unpacked / "workspace", tmp_path / "workspace"), {})


def with_keys_of(old, new):
    """`new`, less the keys that `old` lacks: a later release may add some."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: with_keys_of(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(with_keys_of, old, new))
    return new


def stored_in_mlflow(workspace):
    experiments = ("runs", "scores", "KD sweep")
    runs = {run.info.run_id for each in experiments for run in workspace.runs(each)}
    return runs, workspace.versions(), workspace.aliases()


@pytest.mark.parametrize("target", ["ha", "en"])
def test_an_export_translates_as_it_did(unpacked, expected, target):
    sources, translations = zip(*expected["export"][target].items(), strict=True)
    translator = Translator(unpacked / "export", threads=1)
    assert translator.translate(sources, target=target) == list(translations)


@pytest.mark.parametrize("system", ["mt-dae", "teacher-bt1", "student", "combination", "final"])
def test_each_system_translates_as_it_did(workspace, expected, system):
    sources, translations = zip(*expected["systems"][system].items(), strict=True)
    command = [sys.executable, "-m", "teachback", "translate", "--system", system, "--to", "ha"]
    stdout = subprocess.check_output(
        command, cwd=workspace.folder, input="\n".join(sources), text=True
    )
    assert stdout.splitlines() == list(translations)


def test_the_lineage_is_the_same(workspace, expected):
    found = {
        "lineage": {name: workspace.lineage(name) for name in expected["lineage"]},
        "runs": workspace.lineage(),
        "diff": workspace.lineage("--diff"),
    }
    old = {key: expected[key] for key in found}
    assert with_keys_of(old, found) == old


def test_two_runs_compare_as_they_did(workspace, expected):
    table = workspace.teachback("compare", "previous", "current", "--format", "csv")
    assert table.splitlines() == expected["compare"].splitlines()


def test_the_champion_loads(workspace, expected, tmp_path):
    sources, translations = zip(*expected["systems"]["final"].items(), strict=True)
    workspace.teachback("publish")  # which tells MLflow that the workspace has moved
    champion = workspace.load("final-en-ha@champion", tmp_path)
    assert champion.predict(list(sources)) == list(translations)


def test_after_keep_a_run_retrains_nothing_and_loses_nothing(workspace):
    runs, versions, aliases = stored_in_mlflow(workspace)
    models = checked(workspace.folder).stages.values()
    training = {stage.name for stage in models if stage.job.kind.role is Role.TRAINING}

    workspace.teachback("keep")

    assert not training & listed_under("To run (", workspace.teachback("plan", "--no-estimate"))
    assert not training & stages_run(workspace.call("teachback", "run"))
    edit_params(workspace.folder, {"multilingual.training.updates": 700})  # an earlier run's
    assert not training & stages_run(workspace.call("teachback", "run", "--variant", "greedy"))
    assert len(training) == 12
    now = stored_in_mlflow(workspace)
    assert runs <= now[0]
    assert versions.items() <= now[1].items()
    assert now[2]["champion"] == aliases["champion"]
