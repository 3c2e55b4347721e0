"""The arithmetic of `plan`'s estimate. How near it comes is a matter for benchmarks."""

import gzip
import json
from contextlib import chdir

import pytest

from support import toy
from support.workspaces import checked, edit_params, make_workspace
from teachback.cli.main import main
from teachback.config.params import load_config
from teachback.corpus.sources.amounts import amount_in
from teachback.pipeline import layout
from teachback.planning.estimate import Estimate, estimate, finishing_time
from teachback.planning.speeds import Speeds


@pytest.mark.parametrize(("at_once", "seconds"), [(1, 19), (2, 11), (9, 11)])
def test_stages_overlap_as_far_as_the_graph_and_the_cores_allow(at_once, seconds):
    costs = {"side": 4, "other side": 4, "first": 1, "second": 10}
    parents = {name: set() for name in costs} | {"second": {"first"}}
    assert finishing_time(costs, parents, at_once) == seconds


@pytest.mark.parametrize(
    ("seconds", "words"),
    [(5, "1 min"), (1500, "25 min"), (3590, "1 h"), (8100, "2 h 20 min"), (900_000, "10 days")],
)
def test_a_time_is_given_no_more_exactly_than_it_is_known(seconds, words):
    assert str(Estimate(seconds, [])) == words


def test_text_is_measured_in_characters_whatever_its_script_or_encoding(tmp_path):
    text = "नमस्ते दुनिया\n" * 50_000
    for encoding in ("utf-8", "utf-16"):
        (path := tmp_path / encoding).write_text(text, encoding=encoding)
        found = amount_in([path])
        assert (found.lines, found.characters) == pytest.approx((50_000, len(text)), rel=0.001)
    path.write_bytes(gzip.compress(text.encode()))
    assert amount_in([path]).characters > path.stat().st_size


def test_the_estimate_follows_the_budgets_the_text_and_what_is_pending(tmp_path, monkeypatch):
    monkeypatch.setattr(Speeds, "seconds_an_update", lambda *_: 1.0)
    monkeypatch.setattr(Speeds, "seconds_a_token", lambda *_: 1.0)
    folder = make_workspace(tmp_path)

    def seconds(*pending):
        with chdir(folder):
            return estimate(load_config(), checked(folder), pending).seconds

    baseline, bt = seconds("baseline-en-ha"), seconds("bt1-en-ha")
    edit_params(folder, {"training.updates": 110})
    longer = seconds("baseline-en-ha")
    assert baseline + 100 <= longer < baseline + 120  # with its validations
    assert seconds("baseline-en-ha", "bt1-en-ha") == pytest.approx(longer + bt)
    toy.write(folder / "corpus/mono/ha.txt", toy.lines("ha", 1000, seed=1))
    assert seconds("bt1-en-ha") == pytest.approx(10 * bt, rel=0.1)
    edit_params(folder, {"back_translation.max_lines": 100})
    assert seconds("bt1-en-ha") == pytest.approx(bt, rel=0.1)


def test_plan_times_this_machine_once_and_says_what_it_cannot_know(tmp_path, monkeypatch, capsys):
    changes = {
        "pretrained.t5.hub": "google-t5/t5-small",
        "data.monolingual.ha": "http://127.0.0.1/x",
    }
    monkeypatch.chdir(make_workspace(tmp_path, changes=changes))
    assert main(["plan"]) == 0
    speeds = json.loads(layout.SPEEDS.read_text())
    assert main(["plan"]) == 0

    assert speeds == json.loads(layout.SPEEDS.read_text())
    assert min(speeds.values()) > 0
    output = capsys.readouterr().out
    assert "min on this machine" in output
    assert "leaves out text that is still to be downloaded and decoding with outside" in output


def test_settings_for_another_machines_gpu_can_still_be_planned(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)
    monkeypatch.chdir(make_workspace(tmp_path, changes={"runtime.device": "cuda"}))
    assert main(["plan"]) == 0
    assert "no estimate for this machine" in capsys.readouterr().err


def test_a_source_that_is_missing_is_left_out_of_the_estimate(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Speeds, "seconds_an_update", lambda *_: 1.0)
    monkeypatch.setattr(Speeds, "seconds_a_token", lambda *_: 1.0)
    changes = {"data.monolingual.ha": {"missing": "ask the ministry"}}
    monkeypatch.chdir(make_workspace(tmp_path, changes=changes))
    assert main(["plan"]) == 0
    assert "It leaves out text" in capsys.readouterr().out
