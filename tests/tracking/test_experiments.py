"""A base run, a second seed and a variant; then a month later, retraining on more text."""

import csv
import io
import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from statistics import fmean, stdev

import pytest

from support import toy
from support.tracking import Workspace, on_own_store_only
from support.workspaces import edit_params, stages_run
from teachback import Translator

pytestmark = on_own_store_only
TRANSLATIONS = "outputs/translations/final/test/en-ha.txt"


@dataclass(frozen=True)
class Month:
    workspace: Workspace
    stages: dict  # that each run executed
    translations: dict  # a file, for each run


@pytest.fixture(scope="module")
def month(new_workspace, tmp_path_factory):
    folder = tmp_path_factory.mktemp("month")
    changes = {
        "training.seed": [1, 2],
        "student.kd_ratios": [1],
        "selection.final": "student",
        "combination.enabled": False,
        "language_id.default": "none",
        "data.pairs.en-ha.dev": None,
        "variants": {"no-kd": {"distillation.enabled": False, "training.seed": 1}},
    }
    month = Month(workspace := new_workspace(folder / "workspace", **changes), {}, {})

    def run(name, *flags):
        month.stages[name] = stages_run(workspace.call("teachback", "run", *flags))
        month.translations[name] = shutil.copy(workspace.folder / TRANSLATIONS, folder / name)

    run("base", "--seed", 1)
    run("no-kd", "--variant", "no-kd")
    run("both seeds")
    workspace.teachback(
        "lineage", "evaluate-final", "--run", "base, seed 2", "--restore", folder / "2"
    )
    month.translations["seed 2"] = folder / "2/test/en-ha.txt"
    return month


def test_a_variant_without_kd_retrains_no_teacher_and_back_translates_nothing(month):
    assert {"multilingual-mt-dae", "teacher-bt1", "bt1-en-ha", "bt2-en-ha"} < month.stages["base"]
    assert month.stages["no-kd"] == {
        *("student-en-ha-kd0", "select-student-en-ha", "final-en-ha"),
        *("evaluate-student", "evaluate-final", "significance", "off-target", "report"),
    }


def test_a_second_seed_trains_every_model_on_the_same_data_and_vocabularies(month):
    ran = month.stages["both seeds"]
    assert {"baseline-en-ha", "multilingual-mt-dae", "teacher-bt1", "student-en-ha-kd1"} < ran
    assert not [x for x in ran if x.startswith(("ingest", "split", "held-out", "prepare", "vocab"))]


def test_the_workspace_ends_on_the_first_seed_and_no_experiment_moves_an_alias(month):
    assert month.translations["both seeds"].read_bytes() == month.translations["base"].read_bytes()
    assert ("final-en-ha", 3) in month.workspace.versions()
    assert month.workspace.aliases() == {"candidate": 1, "champion": 1}


def test_variants_and_seeds_are_rows_of_one_table_in_mlflow(month):
    rows = month.workspace.runs("scores", "final")
    assert [(x.data.params["variant"], x.data.params["training.seed"]) for x in rows] == [
        ("base", "1"),
        ("no-kd", "1"),
        ("base", "2"),
    ]
    labels = [each["label"] for each in month.workspace.lineage()]
    assert labels == ["first run", "no-kd", "base, seed 2"]


def sacrebleu(month, *names):
    """Each run's BLEU, and its p-value against the first."""
    reference = month.workspace.folder / "corpus/parallel/en-ha/test.ha"
    files = [month.translations[name] for name in names]
    command = [
        sys.executable,
        "-m",
        "sacrebleu",
        reference,
        "-i",
        *files,
        "--paired-bs",
        "-f",
        "json",
    ]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return [(each["BLEU"]["score"], each["BLEU"]["p_value"]) for each in found]


def compared(month, *names):
    text = month.workspace.teachback("compare", *names, "--set", "test", "--format", "csv")
    return list(csv.DictReader(io.StringIO(text)))


def test_the_comparison_has_sacrebleus_figures(month):
    (first, _), (second, _), (no_kd, p_value) = sacrebleu(month, "base", "seed 2", "no-kd")
    assert len({first, second, no_kd}) == 3

    base, variant = compared(month)
    assert (base["variant"], base["seeds"], variant["seeds"]) == ("base", "2", "1")
    assert float(base["mean"]) == pytest.approx(fmean([first, second]))
    assert float(base["deviation"]) == pytest.approx(stdev([first, second]))
    assert float(variant["gain"]) == pytest.approx(no_kd - fmean([first, second]))
    _, against_one_run = compared(month, "first run", "no-kd")
    assert float(against_one_run["p_value"]) == pytest.approx(p_value)

    cell = f"{fmean([first, second]):.2f} ± {stdev([first, second]):.2f}"
    assert cell in month.workspace.teachback("compare")
    assert cell.replace("±", r"\pm") in month.workspace.teachback("compare", "--format", "latex")


@pytest.fixture
def workspace(month, tmp_path):
    return Workspace(shutil.copytree(month.workspace.folder, tmp_path / "copy"), {})


def test_a_variant_is_never_compared_under_settings_that_it_did_not_run_with(workspace):
    edit_params(workspace.folder, {"variants.no-kd.student.training.updates": 7})
    refusal = workspace.teachback("compare", "base", "no-kd", succeeds=False)
    assert "no-kd has not run with today's settings: `teachback run --variant no-kd`" in refusal
    assert "warning: no-kd has not run" in workspace.teachback("compare")


def test_plain_dvc_runs_the_variant_that_was_planned(workspace):
    workspace.teachback("plan", "--variant", "no-kd", "--no-estimate")
    assert stages_run(workspace.call("dvc", "repro", "final-en-ha")) == set()
    assert "student-en-ha-kd0" in [x["stage"] for x in workspace.lineage("final-en-ha")["stages"]]


def test_a_run_with_nothing_to_do_starts_no_stage_until_something_changes(workspace):
    def run():
        return workspace.call("teachback", "run", "--seed", 1)

    run()  # the store is told that it was copied here
    assert "Running stage" not in (output := run())
    assert "test BLEU" in output

    (workspace.folder / "reports/index.html").unlink()
    run()
    assert (workspace.folder / "reports/index.html").is_file()

    edit_params(workspace.folder, {"runtime.save_every_seconds": 7})  # which reruns nothing
    run()
    assert "save_every_seconds: 7" in (workspace.folder / "dvc.lock").read_text()


def test_until_stops_after_a_stage_and_registers_what_it_made(workspace):
    edit_params(workspace.folder, {"training.seed": 3, "training.updates": 2})
    assert "did you mean baseline-en-ha?" in workspace.teachback(
        "run", "--until", "baselin-en-ha", succeeds=False
    )
    output = workspace.call("teachback", "run", "--until", "baseline")
    assert stages_run(output) == {"baseline-en-ha"}
    assert re.search(r"^model +dev loss\nbaseline-en-ha +\d+\.\d{3}$", output, re.M)
    assert ("baseline-en-ha", 3) in workspace.versions()


def test_a_registered_version_is_exported_though_the_workspace_has_moved_on(month, tmp_path):
    workspace, out = month.workspace, tmp_path / "export"
    workspace.teachback("export", out, "--model", f"models:/{workspace.project}.final-en-ha/2")

    sources = (workspace.folder / "corpus/parallel/en-ha/test.en").read_text()
    assert Translator(out).translate(sources) == month.translations["no-kd"].read_text()
    assert "student-en-ha-kd0" in (out / "README.md").read_text()


def test_retraining_continues_last_months_models_on_more_text(workspace):
    folder, models = workspace.folder, f"models:/{workspace.project}"
    held_out = {x: x.read_bytes() for x in folder.glob("outputs/held-out/**/*.txt")}
    vocabularies = {x: x.read_bytes() for x in folder.glob("outputs/vocabularies/*")}
    old, (first_run, *_) = workspace.versions(), workspace.lineage()
    toy.write(folder / "more.ha", toy.lines("ha", 80, seed="february"))
    toy.write(folder / "more.tsv", map("\t".join, toy.rows(["en", "ha"], 150, seed="february")))
    changes = {
        "data.pairs.en-ha.train": ["corpus/parallel/en-ha/train.{lang}", "more.tsv"],
        "data.monolingual.ha": ["corpus/mono/ha.txt", "more.ha"],
        "training.seed": 1,
        "training.updates": 20,
        "vocabulary.frozen_from": "first run",
        "baseline.init": f"{models}.baseline-{{direction}}/1",
        "multilingual.init": f"{models}.teacher-bt1/1",
        "student.init": f"{models}.final-{{direction}}@champion",
    }
    edit_params(folder, changes)

    workspace.call("teachback", "run")

    assert len(held_out) > 6
    assert len(vocabularies) == 2
    assert all(x.read_bytes() == text for x, text in (held_out | vocabularies).items())
    assert workspace.aliases() == {"champion": 1, "candidate": 4}
    ancestry = workspace.lineage(f"{models}.final-en-ha@candidate")
    assert any(each["origin"] == "more.tsv" for each in ancestry["sources"])
    (earlier,) = ancestry["earlier"]
    passed_on = {each["md5"] for each in earlier["artifacts"]}
    assert {old["final-en-ha", 1], old["teacher-bt1", 1]} < passed_on
    assert earlier["run"]["id"] == first_run["id"]
    assert "more.tsv" not in [each["origin"] for each in earlier["sources"]]
    assert f"made by final-en-ha in run {first_run['id']}" in workspace.teachback(
        "lineage", "final/en-ha"
    )
    # From scratch, 20 updates would come nowhere near the first baseline's 80.
    before, after = (run.data.metrics for run in workspace.runs("runs", "baseline-en-ha")[::2])
    assert after["dev_loss_of_model"] < before["dev_loss_of_model"] + 0.3

    # As on a machine that has the workspace, but not the registry.
    shutil.rmtree(folder / ".teachback/local/parents")
    (folder / "mlflow.db").unlink()
    output = workspace.call("teachback", "plan", "--no-estimate")
    assert "0 to run" in output
    assert "must stand in" in output


def test_a_parent_that_the_registry_lacks_is_refused_by_name(workspace):
    edit_params(workspace.folder, {"student.init": f"models:/{workspace.project}.final-en-ha/9"})
    assert "the registry has no" in workspace.teachback("plan", succeeds=False)
