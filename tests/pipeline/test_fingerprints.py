"""Which stages' own fingerprints change. DVC adds whatever reads their changed outputs."""

import json
import shutil

import pytest

from support import toy
from support.workspaces import Listener, checked, edit_params, make_workspace
from teachback.errors import UserError
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.fingerprint import SourceDigest
from teachback.pipeline.workspace.origins import take_inventory

TRAINING = {"baseline", "multilingual", "teacher_bt1", "student", "combination"}


@pytest.fixture
def folder(tmp_path):
    return make_workspace(tmp_path)


def stale_after(folder, change):
    def fingerprints():
        checked(folder)
        return json.loads((folder / layout.FINGERPRINTS).read_text())

    before = fingerprints()
    change()
    return {name for name, value in fingerprints().items() if before.get(name) != value}


@pytest.mark.parametrize(
    ("changes", "stale"),
    [
        ({"runtime": {"threads": 7, "device": "auto", "micro_batch_tokens": 99}}, ""),
        ({"tracking": {"project": "other", "enabled": True}}, ""),
        ({"training.label_smoothing": 0.1}, ""),  # the default, written out
        ({"baseline.training.updates": 11}, "baseline-en-ha baseline-ha-en"),
        (
            {"multilingual.dae.swap_rate": 0.3},
            "multilingual-mt-dae multilingual-mt-mlm-dae teacher-bt1",
        ),
        ({"back_translation.max_lines": 5}, "bt1-en-ha bt1-ha-en bt2-en-ha bt2-ha-en"),
        ({"combination.with_source": ["ha-en"]}, "combination-ha-en"),
    ],
)
def test_a_setting_touches_only_the_stages_that_read_it(folder, changes, stale):
    assert stale_after(folder, lambda: edit_params(folder, changes)) == set(stale.split())


def test_the_training_seed_leaves_data_and_vocabularies_alone(folder):
    stale = stale_after(folder, lambda: edit_params(folder, {"training.seed": 2}))
    assert {checked(folder).stages[name].job.kind.name for name in stale} == TRAINING


def test_a_source_counts_by_its_content(folder):
    path = folder / "corpus/mono/ha.txt"
    assert stale_after(folder, path.touch) == set()
    assert stale_after(folder, lambda: toy.write(path, ["ja kare"])) == {"ingest-ha-monolingual"}


def test_every_missing_source_is_named_before_anything_runs(folder):
    shutil.rmtree(folder / "corpus/mono")
    with pytest.raises(UserError, match=r"(?s)mono/en\.txt does not exist.*mono/ha\.txt does not"):
        checked(folder)


def test_a_source_that_a_run_would_overwrite_is_refused(folder):
    toy.write(folder / "outputs/ha.txt", ["ja"])
    edit_params(folder, {"data.monolingual.ha": "outputs/ha.txt"})
    with pytest.raises(UserError, match="a folder that runs overwrite"):
        checked(folder)


def test_a_pod_knows_the_users_files_by_the_digests_in_their_fingerprints(folder, monkeypatch):
    graph = checked(folder)
    monkeypatch.chdir(folder)
    fingerprints = json.loads(layout.FINGERPRINTS.read_text())
    digests = {x: SourceDigest.in_fingerprint(text) for x, text in fingerprints.items()}
    here = take_inventory(graph, Lock(), Listener()).hashes
    shutil.rmtree("corpus")
    assert take_inventory(graph, Lock(), Listener(), digests).hashes == here != {}


def test_a_lock_that_was_cut_short_among_its_outputs_is_named(tmp_path):
    (path := tmp_path / "dvc.lock").write_text("stages:\n  vocab:\n    outs:\n    - path: ")
    with pytest.raises(UserError, match=r"dvc\.lock is damaged"):
        assert Lock(path).outputs
