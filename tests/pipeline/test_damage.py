"""A damaged cache, an edited output or a second command never gives a wrong result in silence."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.processes import wait_until
from support.services import running
from support.tracking import Workspace
from support.workspaces import edit_params, make_workspace, stages_run

pytestmark = pytest.mark.workflow
BASELINE = "baseline-en-ha"
MODEL = "outputs/models/baseline/en-ha"
SMALLEST = {
    "data.pairs.en-ha.directions": ["en-ha"],
    "language_id.default": "none",
    "multilingual.enabled": False,
    "back_translation.enabled": False,
    "distillation.enabled": False,
    "combination.enabled": False,
    "tracking.project": "team",
    "variants.longer-student.student.training.updates": 12,
    "variants.longer-baseline.baseline.training.updates": 12,
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = make_workspace(tmp_path_factory.mktemp("damage"), monolingual=[], changes=SMALLEST)
    Workspace(folder, {}).call("teachback", "run")
    return folder


@pytest.fixture
def workspace(finished, tmp_path):
    subprocess.run(["cp", "-a", finished, tmp_path / "copy"], check=True)  # with its hard links
    return Workspace(tmp_path / "copy", {})


def run(workspace, *flags):
    return workspace.call("teachback", "run", *flags)


def write_in_place(path, content):
    path.chmod(0o644)
    path.write_bytes(content)
    path.chmod(0o444)


@pytest.mark.parametrize("is_pushed", [True, False])
def test_a_truncated_model_in_the_cache_is_pulled_again_or_remade(workspace, is_pushed, tmp_path):
    if is_pushed:
        workspace.call("dvc", "remote", "add", "--default", "store", tmp_path / "remote")
        workspace.call("dvc", "push")
    whole = (weights := workspace.folder / MODEL / "weights.safetensors").read_bytes()
    cache = workspace.folder.glob(".dvc/cache/files/md5/*/*")
    write_in_place(next(x for x in cache if x.read_bytes() == whole), whole[:1000])
    for copies in ("outputs/models", "outputs/checkpoints"):
        shutil.rmtree(workspace.folder / copies)

    output = run(workspace)

    assert weights.read_bytes() == whole
    assert "was damaged in DVC's cache" in output
    assert (BASELINE in stages_run(output)) != is_pushed


def test_an_edit_to_the_summary_does_not_reach_the_cache(workspace):
    true = (summary := workspace.folder / "reports/summary.txt").read_text()
    summary.unlink()
    run(workspace)  # DVC restores a file as a link
    write_in_place(summary, b"BLEU 99.9\n")

    output = run(workspace)

    assert summary.read_text() == true
    assert true in output
    assert (stages_run(output), summary.stat().st_nlink) == (set(), 1)


@pytest.mark.parametrize("command", [("teachback", "run"), ("dvc", "repro")])
def test_outputs_that_match_the_lock_survive_a_deleted_cache(workspace, command):
    shutil.rmtree(workspace.folder / ".dvc/cache")
    assert stages_run(workspace.call(*command)) == set()
    assert workspace.lineage("final/en-ha")["sources"]


def test_plan_changes_nothing_while_dvc_is_between_its_steps(workspace, tmp_path):
    """A stage has been started, and has not yet got as far as our own lock."""
    (slow := tmp_path / "bin/teachback").parent.mkdir()
    slow.write_text(
        f'#!/bin/sh\n[ "$2" = check ] && exec {sys.executable} -m teachback "$@"\n'
        f"touch {tmp_path}/started\nexec sleep 600\n"
    )
    slow.chmod(0o755)
    environment = os.environ | {"PATH": f"{slow.parent}:{os.environ['PATH']}"}
    edit_params(workspace.folder, {"training.updates": 11})
    command = [sys.executable, "-m", "dvc", "repro", BASELINE]
    generated = [workspace.folder / x for x in ("outputs/jobs.json", "dvc.yaml", "dvc.lock")]

    with running(command, tmp_path / "log", cwd=workspace.folder, env=environment):
        wait_until((tmp_path / "started").exists)
        before = [path.read_bytes() for path in generated]
        edit_params(workspace.folder, {"training.updates": 12, "control.enabled": True})
        refusal = workspace.call("teachback", "plan", "--no-estimate", succeeds=False)

    assert [path.read_bytes() for path in generated] == before
    assert "a stage is running" in refusal


def test_a_temporary_experiment_of_dvc_reaches_the_history_and_mlflow(workspace, monkeypatch):
    # As where `dvc` is typed. The temporary copy lacks the file that says where teachback is.
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    edit_params(workspace.folder, {"tracking.enabled": True})
    git(workspace, "add", "--all")
    git(workspace, "commit", "--message", "The base run")
    change = ("--set-param", "decoding.beam_size=1")

    workspace.call("dvc", "exp", "run", "--temp", "--name", "greedy", *change)

    assert [run["label"] for run in workspace.lineage()] == ["first run", "greedy"]
    rows = workspace.runs("scores", "final")
    assert [row.data.params["decoding.beam_size"] for row in rows] == ["2", "1"]


def git(workspace, *arguments):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *author, *map(str, arguments)], cwd=workspace.folder, check=True)


def test_two_people_run_a_variant_each_and_merge(workspace, tmp_path):
    """The steps of "Working with others" in docs/workspace.md."""

    def share(person):
        person.call("dvc", "push")
        git(person, "add", "--all")
        git(person, "commit", "--message", "A run")
        git(person, "pull", "--no-rebase", "--no-edit")
        git(person, "push")

    def labels(person):
        rows = person.runs("scores", "copy")
        return {x["label"] for x in person.lineage()}, {x.data.params["variant"] for x in rows}

    edit_params(workspace.folder, {"tracking.enabled": True})
    workspace.call("dvc", "remote", "add", "--default", "store", tmp_path / "remote")
    workspace.call("dvc", "push")
    git(workspace, "add", "--all")
    git(workspace, "commit", "--message", "The base run")
    git(workspace, "clone", "--bare", ".", origin := tmp_path / "origin.git")
    variants = ("longer-student", "longer-baseline")
    people = [Workspace(tmp_path / name, {}) for name in variants]
    for person, variant in zip(people, variants, strict=True):
        git(workspace, "clone", origin, person.folder)
        person.call("dvc", "pull")
        trained = stages_run(run(person, "--variant", variant))
        assert (BASELINE in trained) == (variant == "longer-baseline")
    for person in people:
        share(person)

    for person, others in zip(people, reversed(variants), strict=True):
        git(person, "pull", "--no-rebase")
        person.call("dvc", "pull")
        assert stages_run(run(person, "--variant", others, "--variant", "base")) == set()
        assert labels(person) == ({"first run", *variants}, {"base", *variants})
