"""The whole graph through the real `dvc repro`, and what DVC then reruns."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import teachback
from support import toy
from support.workspaces import checked, descendants, edit_params, make_workspace, stages_run

pytestmark = pytest.mark.workflow
AWKWARD_NAME = "it's $HOME ${x} ɗaya.txt"


def call(folder, *command, succeeds=True):
    # As from cron or an editor: teachback's environment is not activated.
    environment = os.environ | {"PATH": os.defpath}
    result = subprocess.run(
        [sys.executable, "-m", *command],
        cwd=folder,
        env=environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert (result.returncode == 0) == succeeds, result.stdout
    return result.stdout


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = make_workspace(
        tmp_path_factory.mktemp("dvc") / "a $workspace",
        pairs=["en-ha", "en-zu"],
        monolingual=["ha"],
        changes={
            "data.pairs.en-ha.directions": ["en-ha"],
            "data.pairs.en-zu.directions": ["en-zu"],
            "data.pairs.en-zu.dev": None,
            "data.pairs.en-zu.more_tests": {"again": "corpus/parallel/en-zu/test.{lang}"},
            "data.monolingual.ha": AWKWARD_NAME,
            "multilingual.objectives": ["mt", "mt-mlm-dae"],
            "student.kd_ratios": [1],
        },
    )
    (folder / "corpus/mono/ha.txt").rename(folder / AWKWARD_NAME)
    return folder, call(folder, "dvc", "repro")


@pytest.fixture
def folder(first_run, tmp_path):
    return shutil.copytree(first_run[0], tmp_path / "moved")


def test_the_first_run_runs_every_stage_and_scores_every_system(first_run):
    folder, output = first_run
    assert stages_run(output) == set(checked(folder).stages)
    scores = json.loads((folder / "reports/scores.json").read_text())["test"]
    assert " ".join(scores) == "copy baseline mt mt-mlm-dae teacher-bt1 student combination final"
    assert list(scores["final"]) == ["en-ha", "en-zu"]
    assert len(scores["teacher-bt1"]) == 4


def test_nothing_versioned_names_this_machine_or_a_source(first_run):
    folder, _ = first_run
    for path in [folder / "dvc.yaml", *folder.glob("outputs/records/*")]:
        assert "corpus/" not in path.read_text()
    for path in [folder / "dvc.lock", *folder.glob("outputs/**/*.json")]:
        assert str(folder.parent) not in path.read_text()
        assert sys.prefix not in path.read_text()


def test_scores_are_dvc_metrics_and_curves_are_dvc_plots(folder):
    metrics = json.loads(call(folder, "dvc", "metrics", "show", "--json"))[""]["data"]
    assert "bleu" in metrics["reports/headline.json"]["data"]
    call(folder, "dvc", "plots", "show")
    page = (folder / "dvc_plots/index.html").read_text()
    assert "teacher-bt1.csv" in page
    assert "dev_loss" in page


def test_a_second_run_does_nothing_even_on_another_kind_of_machine(folder):
    edit_params(folder, {"runtime.threads": 2, "runtime.device": "auto"})
    assert stages_run(call(folder, "dvc", "repro")) == set()


def test_new_kd_ratios_rerun_only_students_and_what_follows_them(folder):
    edit_params(folder, {"student.kd_ratios": [1, 2.5]})
    assert "teachback plan" in call(folder, "dvc", "repro", succeeds=False)

    output = call(folder, "teachback", "run")

    students = {"student-en-ha-kd2_5", "student-en-zu-kd2_5"}
    assert students < stages_run(output) <= descendants(checked(folder), students)
    assert output.index("dev BLEU") < output.index("test BLEU")
    assert stages_run(call(folder, "dvc", "repro")) == set()


def test_new_bitext_for_one_pair_leaves_the_other_pairs_baseline_alone(folder):
    toy.write_part(folder, "en-zu", "train", toy.rows(["en", "zu"], 400, seed="new"))

    output = call(folder, "dvc", "repro", "baseline-en-ha", "baseline-en-zu")

    # Not held-out-en-zu: its dev set was drawn from the old bitext, and is frozen.
    own = {f"{kind}-en-zu" for kind in ("split", "prepare", "vocab", "baseline")}
    assert stages_run(output) == {"ingest-en-zu-train", *own}


def test_plan_says_what_would_run_and_why(folder):
    edit_params(folder, {"combination.training.updates": 11})
    output = call(folder, "teachback", "plan", "--no-estimate")
    assert "(training.updates: 10 -> 11):\n  combination-en-ha  combination-en-zu\n" in output
    assert "2 to run, 7 may follow" in output


def test_going_back_to_earlier_settings_restores_their_results(folder):
    for size, expected in ((390, {"vocab-en-ha"}), (400, set())):
        edit_params(folder, {"vocabulary.pair_size": size})
        assert stages_run(call(folder, "dvc", "repro", "vocab-en-ha")) == expected


@pytest.mark.parametrize("cut_after", ["hash: md5\n      m", "- path: "])
def test_a_lock_that_a_kill_cut_short_costs_no_training(folder, cut_after):
    lock = folder / "dvc.lock"
    lock.write_text("".join(lock.read_text().rpartition(cut_after)[:2]))
    assert "dvc.lock is damaged" in call(folder, "teachback", "plan", succeeds=False)

    lock.unlink()

    assert stages_run(call(folder, "dvc", "repro", "baseline-en-zu")) <= {"split-en-zu"}


def test_results_can_be_kept_across_an_upgrade(folder, tmp_path, monkeypatch):
    upgraded = shutil.copytree(Path(teachback.__file__).parent, tmp_path / "new/teachback")
    with (upgraded / "training/loop.py").open("a") as file:
        file.write("Trainer.is_upgraded = True\n")
    monkeypatch.setenv("PYTHONPATH", str(upgraded.parent))

    plan = call(folder, "teachback", "plan", "--no-estimate")
    assert "To run (the code that baseline runs was edited" in plan
    call(folder, "teachback", "keep")

    assert stages_run(call(folder, "dvc", "repro")) == set()


def test_a_machine_without_the_sources_pulls_the_results_and_runs_nothing(folder, tmp_path):
    call(folder, "dvc", "remote", "add", "--default", "store", str(tmp_path / "store"))
    call(folder, "dvc", "push")
    for name in ("corpus", "outputs", "reports", ".dvc/cache"):
        shutil.rmtree(folder / name)

    call(folder, "dvc", "pull")
    output = call(folder, "dvc", "repro")

    assert stages_run(output) == set()
    assert "is absent; using the copy in dvc.lock" in output
