"""The shape of the graph."""

from collections import Counter
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from support.workspaces import (
    descendants,
    facts,
    graph_of,
    make_workspace,
    minimal_params,
    run_without_dvc,
)
from teachback.config.params import params_values, parse_config
from teachback.config.profiles.starter import starter_params
from teachback.stages.evaluate.evaluate import Evaluate


def profile_graph(profile):
    return graph_of(YAML(typ="safe").load(starter_params(profile, Path())))


@pytest.mark.parametrize("profile", ["demo", "small", "wmt21"])
def test_only_the_report_is_downstream_of_a_test_set(profile):
    graph = profile_graph(profile)
    jobs = {name: stage.job for name, stage in graph.stages.items()}
    holders = [job for job in jobs.values() if job.kind.name == "held_out"]
    raw = {
        files.folder for job in holders for each in job.tests["test"] for files in each.source.files
    }
    fixed, keys = ({getattr(job.out, part) for job in holders} for part in ("tests", "sentences"))

    def readers(paths):
        return {name for name, job in jobs.items() if paths.intersection(job.inputs)}

    def kinds(names):
        return {jobs[name].kind.name for name in names}

    assert kinds(readers(raw)) == {"held_out"}
    assert kinds(readers(keys)) == {"prepare", "choose_identifiers"}  # to remove them
    scoring = {"evaluate", "significance", "off_target", "report_data", "report"}
    assert kinds(descendants(graph, readers(fixed))) == scoring


def test_one_bad_byte_does_not_stop_any_of_wmt21s_crawls():
    data = parse_config(params_values(starter_params("wmt21", Path()))).data
    texts = [*(pair.train for pair in data.pairs.values()), *data.monolingual.values()]
    crawls = [x for text in texts for x in text if "crawl" in str(x.path) or "/cc-" in str(x.path)]
    assert {each.encoding for each in crawls} == {"utf-8"}


def test_the_wmt21_profile_is_the_papers_system():
    jobs = {name: stage.job for name, stage in profile_graph("wmt21").stages.items()}

    def depth(name):
        return jobs[name].architecture.encoder_layers, jobs[name].architecture.decoder_layers

    counts = Counter(job.kind.name for job in jobs.values())
    assert [counts[kind] for kind in ("baseline", "multilingual", "combination")] == [6, 4, 6]
    assert {name: job.size for name, job in jobs.items() if job.kind.name == "vocab"} == {
        "vocab-bn-hi": 24_000,
        "vocab-en-ha": 8_000,
        "vocab-xh-zu": 4_000,
        "vocab-multilingual": 64_000,
    }
    for name in ("baseline-en-ha", "student-en-ha-kd1", "combination-en-ha"):
        assert depth(name) == (6, 6)
    assert depth("multilingual-mt") == depth("teacher-bt1") == (12, 6)
    assert len(jobs["teacher-bt1"].bitext) == 8
    assert jobs["teacher-bt1"].temperature == jobs["bt1-en-ha-1"].decoding.beam_size == 5
    assert list(jobs["select-teacher"].candidates) == ["mt-dae"]
    assert list(jobs["final-en-ha"].candidates) == ["combination"]
    identifiers = jobs["language-id"].wanted
    assert [each for each in identifiers if identifiers[each] == "polyglot"] == ["ha", "xh", "zu"]
    assert not any(getattr(job, "start_from", None) for job in jobs.values())


def test_each_round_of_synthetic_text_comes_from_the_right_system():
    graph = graph_of(minimal_params())
    assert {
        name: graph.parents(graph.stages[f"{name}-en-ha"])
        for name in ("bt1", "bt2", "kd", "hypotheses")
    } == {
        "bt1": ["select-teacher", "prepare-ha"],
        "bt2": ["teacher-bt1", "prepare-ha"],
        "kd": ["teacher-bt1", "prepare-en-ha"],
        "hypotheses": ["select-student-en-ha", "prepare-en-ha"],
    }


def test_a_helper_pair_gets_no_models_of_its_own():
    graph = graph_of(minimal_params(["en-ha", "en-zu"], changes={"data.pairs.en-zu.helper": True}))
    assert list(map(str, graph.systems["final"])) == ["en-ha", "ha-en"]
    assert list(map(str, graph.systems["mt"])) == ["en-ha", "ha-en", "en-zu", "zu-en"]


def test_finals_row_has_the_winners_translations_without_translating_again(tmp_path, monkeypatch):
    changes = {"data.pairs.en-ha.directions": ["ha-en"], "training.updates": 2}
    changes |= {"selection.final": "baseline", "multilingual.enabled": False}
    changes |= {f"{x}.enabled": False for x in ("back_translation", "distillation", "combination")}
    folder = make_workspace(
        tmp_path, monolingual=[], changes=changes | {"combination.init": "scratch"}
    )
    loaded, load = [], Evaluate.load
    monkeypatch.setattr(
        Evaluate, "load", lambda job, *x, **y: loaded.append(job.system) or load(job, *x, **y)
    )

    run_without_dvc(folder, "evaluate-final")

    assert loaded == ["baseline"]
    assert facts(folder, "evaluate-final") == facts(folder, "evaluate-baseline")


def test_one_direction_with_no_monolingual_text_runs_to_the_end_with_a_note(tmp_path):
    changes = {"data.pairs.en-ha.directions": ["ha-en"], "training.updates": 2}
    folder = make_workspace(tmp_path, monolingual=[], changes=changes)

    events = run_without_dvc(folder)

    assert "ha-en gets no back-translation: en has no monolingual text" in events.notes
    assert list(facts(folder, "evaluate-final")["scores"]["test"]) == ["ha-en"]
    assert not list(folder.glob("outputs/corpora/bt*"))
