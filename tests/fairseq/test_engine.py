"""`engine: fairseq`, with the official fairseq-train."""

from collections import Counter
from contextlib import chdir

import pytest

from support.events import Listener
from support.fairseq import needs_fairseq
from support.models import context_in, toy_spec, toy_stream
from support.processes import have_ended, start, wait_for_saved, wait_until
from support.workspaces import checked, facts, make_workspace, run_without_dvc
from teachback.cli.main import main
from teachback.errors import UserError
from teachback.fairseq.engine import _epoch, fairseq_engine
from teachback.pipeline.execution.runner import run_stage
from teachback.training.data.mixture import Part

FAIRSEQ = {
    "engine": "fairseq",
    "data.pairs.en-ha.directions": ["en-ha"],
    "language_id.default": "none",
    "multilingual.objectives": ["mt"],
    "multilingual.training.updates": 200,
    "baseline.training": {"updates": 300, "validate_every": 50},
    "student.kd_ratios": [1.5],
    "student.training.decay": "inverse_sqrt",
}


@needs_fairseq
def test_fairseq_trains_the_baseline_student_and_combiner_of_a_whole_run(tmp_path):
    run_without_dvc(folder := make_workspace(tmp_path, changes=FAIRSEQ))

    stages = checked(folder).stages
    by_fairseq = [name for name in stages if getattr(stages[name].job, "engine", "") == "fairseq"]
    assert by_fairseq == ["baseline-en-ha", "student-en-ha-kd1_5", "combination-en-ha"]
    assert facts(folder, "evaluate-baseline")["scores"]["test"]["en-ha"]["bleu"] > 60
    baseline = facts(folder, "baseline-en-ha")
    assert [point["update"] for point in baseline["curve"]] == [50, 100, 150, 200, 250, 300]
    assert not baseline["examples_drawn"]  # our sampler never ran
    # Ten updates could not do this from scratch.
    assert facts(folder, "student-en-ha-kd1_5")["dev_loss"] < baseline["curve"][0]["dev_loss"] / 2


@needs_fairseq
def test_fairseq_dies_with_its_stage_and_resumes_past_a_half_copied_checkpoint(tmp_path):
    folder = make_workspace(tmp_path, changes=FAIRSEQ)
    run_without_dvc(folder, "vocab-en-ha")
    with start(folder, "stage", "baseline-en-ha") as stage:
        try:
            log = wait_for_saved(folder, "progress-150.json")
            family = stage.children(recursive=True)
        finally:
            stage.kill()
    wait_until(lambda: have_ended(family), seconds=30)
    (log.parent / "fairseq/checkpoint_last.pt").write_bytes(b"PK half of a copy")

    with chdir(folder):
        run_stage("baseline-en-ha", events := Listener())

    assert events.points[0][0] > 100
    curve = facts(folder, "baseline-en-ha")["curve"]
    assert [point["update"] for point in curve] == [50, 100, 150, 200, 250, 300]


@needs_fairseq
def test_fairseqs_divergence_is_explained_as_ours_is(vocabulary, tmp_path):
    with pytest.raises(UserError, match=r"diverged.*lower learning_rate"):
        fairseq_engine(toy_spec(vocabulary, tmp_path, learning_rate=1e30), context_in(tmp_path))


def test_an_upsampled_corpus_is_repeated_in_proportion(vocabulary, tmp_path):
    parts = [
        Part(toy_stream("en-ha", 1000, "train", vocabulary, tmp_path, tags=[tag]), upsampling)
        for tag, upsampling in enumerate([0.5, 1.25])
    ]
    counts = Counter(example.source[0] for example in _epoch(parts, seed=1))
    assert counts == {0: 1000, 1: pytest.approx(2500, abs=60)}


def test_a_run_without_fairseq_stops_at_once_and_says_how_to_get_it(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TEACHBACK_FAIRSEQ", str(tmp_path / "nowhere"))
    monkeypatch.chdir(make_workspace(tmp_path, changes=FAIRSEQ))
    assert main(["stage", "check"]) == 1
    assert "run `teachback fairseq install`" in capsys.readouterr().err
