"""`vocabulary.tokenise_once`: the same models, from tokens that stages of their own have made."""

from contextlib import chdir
from dataclasses import replace

import pytest
import torch

from support import toy
from support.models import weights_of
from support.workspaces import facts, graph_in, graph_of, minimal_params
from teachback.config.loading import load_config
from teachback.corpus.folder import INPUT, OUTPUT, write_rows
from teachback.corpus.training_text import TRAINING_TEXT
from teachback.pipeline import layout
from teachback.pipeline.recipe.recipe import build_graph
from teachback.stages.data.tokenise import Tokenise
from teachback.stages.train.combination import TrainCombination
from teachback.stages.train.training_job import Trained, TrainingJob
from teachback.training.data.tokenising import Corpus, Tokeniser

ONCE = {"vocabulary.tokenise_once": True}


def jobs_of(kind, changes):
    stages = graph_of(minimal_params(changes=changes)).stages
    return {name: stage.job for name, stage in stages.items() if isinstance(stage.job, kind)}


def test_each_corpus_is_tokenised_once_for_a_vocabulary_and_no_model_reads_its_text():
    assert not jobs_of(Tokenise, {})
    assert sorted(jobs_of(Tokenise, ONCE)) == [
        *(
            f"tokenise-en-ha-{x}"
            for x in ("bt2-en-ha", "bt2-ha-en", "en-ha", "kd-en-ha", "kd-ha-en")
        ),
        *(f"tokenise-multilingual-{x}" for x in ("bt1-en-ha", "bt1-ha-en", "en", "en-ha", "ha")),
    ]
    for job in jobs_of(TrainingJob, ONCE).values():
        reads_text = any(path.is_relative_to(layout.CORPORA) for path in job.inputs)
        assert reads_text == isinstance(job, TrainCombination)


def test_a_step_that_reads_text_differently_gets_tokens_of_its_own():
    own = {"student.training": {"max_sentence_tokens": 30, "learn_placeholders": True}}
    tokenisers = {job.out: job for job in jobs_of(Tokenise, ONCE | own).values()}
    models = jobs_of(TrainingJob, ONCE | own)
    student, baseline = (
        tokenisers[models[x].bitext] for x in ("student-en-ha-kd1", "baseline-en-ha")
    )
    assert (student.max_sentence_tokens, student.learn_placeholders) == (30, True)
    assert (baseline.max_sentence_tokens, baseline.learn_placeholders) == (250, False)


@pytest.mark.parametrize("stage", ["teacher-bt1", "student-ha-en-kd4"])
def test_a_model_is_the_same_as_from_the_text(trained, stage, tmp_path, context):
    with chdir(trained):
        config = load_config()
        vocabulary = config.vocabulary.model_copy(update={"tokenise_once": True})
        graph = build_graph(config.model_copy(update={"vocabulary": vocabulary}))
    (tmp_path / "outputs").mkdir()
    for folder in (layout.CORPORA, layout.HELD_OUT, layout.MODELS, layout.VOCABULARIES):
        (tmp_path / folder).symlink_to(trained / folder)
    results = []
    with chdir(tmp_path):
        for parent in graph.parents(graph.stages[stage]):
            if parent.startswith("tokenise-"):
                assert graph.stages[parent].job.run(context).kept
        for name, each in (("text", graph_in(trained)), ("tokens", graph)):
            job = each.stages[stage].job
            training = job.training.model_copy(update={"updates": 5})
            own = {"training": training, "out": tmp_path / name, "out_checkpoints": None}
            resume = tmp_path / f"{name}-resume"
            results.append(job.model_copy(update=own).run(replace(context, resume=resume)))

    assert results[0].data == results[1].data == Trained(**facts(trained, stage)).data
    torch.testing.assert_close(
        *(weights_of(tmp_path / x) for x in ("text", "tokens")), rtol=0, atol=0
    )
    hashes = [(tmp_path / x / TRAINING_TEXT).read_bytes() for x in ("text", "tokens")]
    assert hashes[0] == hashes[1]


def test_several_processes_write_the_same_files_as_one(vocabulary, tmp_path, monkeypatch):
    monkeypatch.setattr("teachback.training.data.tokenising.ROWS_AT_ONCE", 2)
    blank = [("red dog", "")] * 4  # whole batches of them
    write_rows(tmp_path / "kd", [INPUT, OUTPUT], toy.rows(["en", "ha"], 80, seed=1) + blank)
    corpus, written = Corpus(kind="distilled", folders=[tmp_path / "kd"]), []
    for processes in (1, 2):
        out = tmp_path / str(processes)
        (portion,) = Tokeniser(vocabulary, 250, True, processes).write(corpus, out)
        written.append({file.name: file.read_bytes() for file in out.iterdir()})

    assert written[0] == written[1]
    assert (portion.counts.read, portion.counts.dropped["blank"]) == (84, 4)
