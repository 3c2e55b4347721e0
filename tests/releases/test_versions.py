"""What reruns when teachback's own code changes. Each test edits a copy of the package."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

import teachback
from support import toy
from support.kfp_spec import Spec
from support.tracking import Workspace
from support.workspaces import (
    checked,
    descendants,
    listed_under,
    make_workspace,
    prepared,
    stages_run,
)

PACKAGE = Path(teachback.__file__).parent
ROOT = Path(__file__).parents[2]
RECORDER = ROOT / ".ci/record_versions.py"
BASELINE = "stages/train/baseline.py"
ONE_MODEL = {
    "data.pairs.en-ha.directions": ["en-ha"],
    "tracking": {"project": "versions"},
    **{f"{x}.enabled": False for x in "multilingual back_translation distillation".split()},
    "combination.enabled": False,
}


@dataclass(frozen=True)
class Checkout:
    package: Path
    workspace: Workspace

    @classmethod
    def under(cls, folder):
        environment = {"PYTHONPATH": str(folder / "src")}
        return cls(folder / "src/teachback", Workspace(folder / "workspace", environment))

    def edit(self, name, old, new):
        text = (self.package / name).read_text()
        assert old in text
        (self.package / name).write_text(text.replace(old, new))

    def append(self, name, code):
        (self.package / name).write_text(f"{(self.package / name).read_text()}\n{code}\n")

    def raise_version(self):
        kind = 'Kind("baseline", Role.TRAINING, version=99, change="it learns better")'
        self.append(BASELINE, f"TrainBaseline.kind = {kind}")

    def teachback(self, *arguments):
        return self.workspace.call("teachback", *arguments)

    def plan(self):
        return self.teachback("plan", "--no-estimate")

    def record(self, *arguments):
        """Returns its complaint, if it has one."""
        environment = {"PYTHONPATH": str(self.package.parent)}
        done = subprocess.run(
            [sys.executable, RECORDER, *arguments], env=environment, capture_output=True, text=True
        )
        assert bool(done.returncode) == bool(done.stderr)
        return done.stderr

    def record_same_results(self):
        if undecided := re.search("SAME='(.*)'", self.record()):
            assert not self.record(*undecided[1].split())

    def stored(self):
        """All that says what has run."""
        history = (self.workspace.folder / "history").glob("*/[!.]*")
        runs = {run.info.run_id for x in ("runs", "scores") for run in self.workspace.runs(x)}
        record = self.workspace.folder / "outputs/records/baseline-en-ha.json"
        return {x: x.read_bytes() for x in [*history, record]}, runs, self.workspace.versions()


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    checkout = Checkout.under(folder := tmp_path_factory.mktemp("released"))
    shutil.copytree(PACKAGE, checkout.package)
    make_workspace(checkout.workspace.folder, monolingual=(), changes=ONE_MODEL)
    checkout.record_same_results()
    assert "baseline-en-ha" in stages_run(checkout.teachback("run"))
    return folder


@pytest.fixture
def checkout(finished, tmp_path):
    return Checkout.under(shutil.copytree(finished, tmp_path / "copy"))


def test_versions_json_matches_the_code():
    done = subprocess.run([sys.executable, RECORDER, "--check"], capture_output=True, text=True)
    if done.returncode:
        pytest.fail(done.stderr, pytrace=False)


def test_a_reworded_message_and_a_moved_module_rerun_nothing(checkout):
    for file in checkout.package.rglob("*.py"):
        text = file.read_text().replace('UserError(f"', 'UserError(f"Sorry: ')
        file.write_text(text.replace("training.data.mixture", "corpus.mix"))
    (checkout.package / "training/data/mixture.py").rename(checkout.package / "corpus/mix.py")
    checkout.edit(BASELINE, '"""A ', '"""One ')

    assert "0 to run, 0 may follow" in checkout.plan()


def test_an_edit_reruns_until_its_author_records_that_results_are_the_same(checkout):
    checkout.append("training/loop.py", "id(1)")
    edited = listed_under("was edited", checkout.plan())
    assert {"baseline-en-ha", "student-en-ha-kd0"} <= edited
    assert not {"prepare-en-ha", "vocab-en-ha"} & edited
    assert re.search("make versions SAME='.*baseline", checkout.record("--check"))
    complaint = checkout.record("baseline")
    assert "student" in complaint
    assert "baseline" not in complaint
    assert "There is no kind all" in checkout.record("all")

    checkout.record_same_results()
    assert "0 to run, 0 may follow" in checkout.plan()


def test_a_raised_version_reruns_its_kind_and_what_follows(checkout):
    checkout.raise_version()
    checkout.record_same_results()
    plan = checkout.plan()

    following = descendants(checked(checkout.workspace.folder), ["baseline-en-ha"])
    assert listed_under("to 99: it learns better", plan) == {"baseline-en-ha"}
    assert listed_under("To run", plan) == following > {"baseline-en-ha", "final-en-ha", "report"}


def test_keep_reruns_nothing_and_records_no_run_that_did_not_happen(checkout):
    checkout.teachback("publish")  # which tells MLflow that the workspace has moved
    before = checkout.stored()
    checkout.raise_version()

    assert "results: 1." in checkout.teachback("keep")
    assert stages_run(output := checkout.teachback("run")) == set()
    assert "keep --undo" in output
    assert checkout.stored() == before

    checkout.teachback("keep", "--undo")
    assert listed_under("to 99", checkout.plan()) == {"baseline-en-ha"}


def test_keep_goes_back_to_the_finished_run_and_covers_what_a_stage_reads(checkout):
    checkout.append("stages/data/vocab.py", "id(1)")
    checkout.raise_version()
    assert "baseline-en-ha" in stages_run(checkout.teachback("run", "--until", "baseline"))

    assert "results: 2." in checkout.teachback("keep", "baseline")
    assert stages_run(checkout.teachback("run")) == {"vocab-multilingual"}
    record = checkout.workspace.folder / "outputs/records/baseline-en-ha.json"
    assert json.loads(record.read_bytes()).get("version") != 99


def test_keep_covers_only_the_edit_that_it_was_asked_about(checkout):
    original = (checkout.package / BASELINE).read_text()
    checkout.append(BASELINE, "id(1)")
    checkout.teachback("keep")
    toy.write_part(checkout.workspace.folder, "en-ha", "train", toy.rows(["en", "ha"], 150, seed=7))
    assert "baseline-en-ha" in stages_run(checkout.teachback("run", "--until", "baseline"))

    checkout.edit(BASELINE, "id(1)", "id(2)")
    assert listed_under("was edited", checkout.plan()) == {"baseline-en-ha"}

    (checkout.package / BASELINE).write_text(original)
    assert listed_under("other code made", checkout.plan()) == {"baseline-en-ha"}


def test_what_an_edit_made_while_it_was_kept_is_remade_once_the_edit_is_gone(checkout):
    edit = ("return normalise(text)\n", 'return normalise(text).replace("a", "A")\n')
    folder, until = checkout.workspace.folder, ("run", "--until", "prepare-en-ha")
    checkout.edit("corpus/normalisation.py", *edit)
    checkout.teachback("keep")
    toy.write_part(folder, "en-ha", "train", toy.rows(["en", "ha"], 150, seed=7))
    checkout.teachback(*until)
    assert "smAll" in str(prepared(folder, "en-ha"))

    checkout.edit("corpus/normalisation.py", *reversed(edit))
    checkout.teachback("keep", "--undo")
    refusal = checkout.workspace.call("dvc", "repro", "prepare-en-ha", succeeds=False)
    assert "`teachback run` remakes them" in refusal
    assert "prepare-en-ha" in stages_run(checkout.teachback(*until))
    assert "smAll" not in str(prepared(folder, "en-ha"))
    assert not stages_run(checkout.teachback(*until))


def test_contributings_new_kind_reaches_dvc_kfp_mlflow_and_lineage(checkout):
    section = (ROOT / "CONTRIBUTING.md").read_text().split("## Adding a kind of stage")[1]
    kind, lines = re.findall(r"(?s)```python\n(.*?)```", section)[:2]
    imports, stage = lines.split("\n\n")
    (checkout.package / "stages/data/count_words.py").write_text(kind)
    checkout.append("pipeline/recipe/recipe.py", imports)
    checkout.edit(
        "pipeline/recipe/recipe.py", "    return graph\n", f"    {stage}    return graph\n"
    )
    workspace = checkout.workspace

    assert stages_run(checkout.teachback("run")) == {"count-words"}
    assert workspace.locked("count-words", "words.json")
    words = json.loads((workspace.folder / "outputs/words.json").read_bytes())
    (run,) = workspace.runs(name="count-words")
    assert run.data.metrics["words.en"] == words["en"] > 0
    lineage = json.loads(checkout.teachback("lineage", "count-words", "--json"))
    assert lineage["stages"][0]["words"] == words
    assert lineage["sources"]
    checkout.teachback("compile", "--output", "pipeline.yaml", "--components", "components")
    assert "Counts the words" in (workspace.folder / "components/count-words.yaml").read_text()
    assert (
        "prepare-en-ha"
        in Spec((workspace.folder / "pipeline.yaml").read_text()).waits["count-words"]
    )


def test_keep_survives_a_new_recipe_and_a_run_whose_settings_no_longer_parse(checkout):
    (run,) = (checkout.workspace.folder / "history").glob("*/")
    lock = shutil.copytree(run, run.with_name("0ldrun00")) / "dvc.lock"
    lock.write_text(lock.read_text().replace("warmup_updates:", "no_longer_a_key:"))
    checkout.edit("config/models.py", "label_smoothing: Rate = ", "label_smoothing: Rate = 0.01 + ")
    checkout.record_same_results()
    assert "baseline-en-ha" in listed_under("label_smoothing", checkout.plan())

    assert "run 0ldrun00 cannot be kept" in checkout.teachback("keep")
    assert "0 to run, 0 may follow" in checkout.plan()


def test_keep_writes_nothing_outside_a_workspace(tmp_path):
    assert "params.yaml" in Workspace(tmp_path, {}).teachback("keep", succeeds=False)
    assert not list(tmp_path.iterdir())
