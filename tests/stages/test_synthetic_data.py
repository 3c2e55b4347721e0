"""What back-translation, distillation and the combiner really train on."""

from collections import Counter
from contextlib import chdir

import numpy as np
import pytest
from ruamel.yaml import YAML

from support import toy
from support.workspaces import changed, facts, graph_in, graph_of
from teachback.corpus.folder import INPUT, OUTPUT, read_column, write_rows
from teachback.corpus.vocabulary import BT, EOS, HYP, SRC
from teachback.training.data.corpora import TrainingData, read_parts
from teachback.training.data.sampler import Sampler


@pytest.fixture
def jobs(trained):
    with chdir(trained):
        yield {name: stage.job for name, stage in graph_in(trained).stages.items()}


def examples(mixture, name):
    (stream,) = (each for each in mixture.streams if each.name == name)
    assert len(stream)
    return [stream.example(index, np.random.default_rng(), 0) for index in range(len(stream))]


def drawn_shares(mixture):
    sampler = Sampler(mixture, batch_tokens=100_000, updates=1, seed=1)
    drawn = len(sampler.batch(1))
    return {name: count / drawn for name, count in sampler.drawn.items()}


@pytest.mark.parametrize("stage", ["teacher-bt1", "student-en-ha-kd1"])
def test_bt_has_the_genuine_text_as_target_and_the_tag_on_the_source(jobs, context, stage):
    job, hausa = jobs[stage], set(read_column(jobs["prepare-ha"].out, "ha"))
    data = job.data(context)
    decode = data.vocabulary.decode
    if stage == "teacher-bt1":
        found, decoders = examples(job.mixture("mt", data), "bt1/en-ha"), "bt1-en-ha"
        tags = [BT, data.vocabulary.language_tag("ha")]
    else:
        found, decoders = examples(job.mixture(data), "bt2"), "bt2-en-ha"
        tags = [BT]
    shards = [jobs[f"{decoders}-{shard}"].out for shard in (1, 2)]
    machine_english = dict(read_parts(shards, [INPUT, OUTPUT]))

    for example in found:
        assert example.source[: len(tags)] == tags
        assert BT not in example.target
        assert decode(example.target) in hausa
        assert decode(example.source) == machine_english[decode(example.target)]
        assert set(decode(example.source).split()) <= set(toy.WORDS["en"])


def test_bitext_and_kd_carry_no_bt_tag_and_kd_has_the_teachers_output_as_target(jobs, context):
    job = jobs["student-en-ha-kd1"]
    data = job.data(context)
    mixture, decode = job.mixture(data), data.vocabulary.decode
    teachers = dict(read_parts(job.kd, [INPUT, OUTPUT]))

    assert set(teachers) == set(read_column(job.bitext, "en"))
    assert all(
        teachers[decode(each.source)] == decode(each.target) for each in examples(mixture, "kd")
    )
    for name in ("kd", "bitext"):
        assert not any(BT in each.source for each in examples(mixture, name))


@pytest.mark.parametrize("ratio", [1, 4])
def test_kd_is_upsampled_by_its_ratio(jobs, context, ratio):
    job = jobs[f"student-en-ha-kd{ratio}"]
    mixture = job.mixture(job.data(context))
    amounts = Counter({stream.name: len(stream) for stream in mixture.streams})
    amounts["kd"] *= ratio
    expected = {name: amounts[name] / amounts.total() for name in ("kd", "bitext", "bt2")}
    assert drawn_shares(mixture) == pytest.approx(expected, abs=0.01)


def test_a_few_back_translations_are_not_repeated_without_end_to_fill_their_share(jobs, context):
    job = jobs["teacher-bt1"].model_copy(update={"bt_share": 0.99})
    mixture = job.mixture("mt", job.data(context))
    shares, sizes = drawn_shares(mixture), {each.name: len(each) for each in mixture.streams}

    synthetic, genuine = (shares[x] / sizes[x] for x in ("bt1/en-ha", "bitext/en-ha"))
    assert synthetic / genuine == pytest.approx(4, rel=0.1)
    assert any("too few for bt_share" in each for each in context.events.warnings)


def test_placeholders_are_learnt_from_every_training_stream_and_never_put_in_dev(jobs, context):
    job = jobs["student-en-ha-kd1"]
    training = job.training.model_copy(update={"learn_placeholders": True})
    data = job.model_copy(update={"training": training}).data(context)

    def with_placeholders(stream):
        pairs = (stream.example(index, None, 0) for index in range(len(stream)))
        texts = ([data.vocabulary.decode(x) for x in (each.source, each.target)] for each in pairs)
        return sum("[1]" in source and "[1]" in target for source, target in texts)

    for stream in job.mixture(data).streams:
        assert 0 < with_placeholders(stream) <= len(stream) / 15, stream.name
    assert not with_placeholders(data.dev("dev", job.dev, job.direction))


def test_the_genuine_bitext_can_be_left_out_of_a_student(jobs, context):
    job = jobs["student-en-ha-kd1"].model_copy(update={"bitext": None})
    assert set(drawn_shares(job.mixture(job.data(context)))) == {"kd", "bt2"}


def test_bt1_gets_its_share_of_a_direction(jobs, context):
    job = jobs["teacher-bt1"]
    shares = drawn_shares(job.mixture("mt", job.data(context)))
    bt, bitext = shares["bt1/ha-en"], shares["bitext/ha-en"]
    assert bt / (bt + bitext) == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("stage", ["multilingual-mt-mlm-dae", "teacher-bt1"])
def test_helper_weight_scales_only_what_helper_pairs_alone_have(jobs, trained, context, stage):
    values = YAML(typ="safe").load(trained / "params.yaml")
    graph = graph_of(changed(values, {"multilingual.helper_weight": [0.25, 0]}))

    def chances(job, progress):
        mixture = job.mixture("mt-dae", job.data(context))
        names = (each.name for each in mixture.streams)
        return dict(zip(names, mixture.probabilities(progress), strict=True))

    for progress, weight in ((0, 0.25), (1, 0)):
        plain, weighted = (chances(x, progress) for x in (jobs[stage], graph.stages[stage].job))
        rise = {name: weighted[name] / plain[name] for name in plain}
        assert rise["bitext/ha-en"] == pytest.approx(rise["bitext/en-ha"])
        assert rise["bitext/en-zu"] == pytest.approx(weight * rise["bitext/en-ha"])
        assert rise["bitext/zu-en"] == pytest.approx(weight * rise["bitext/en-ha"])
        assert rise["dae/en"] == pytest.approx(rise["dae/ha"])
        assert rise["dae/zu"] == pytest.approx(weight * rise["dae/ha"])
        dae = [name for name in plain if name.startswith("dae/")]
        assert sum(map(weighted.get, dae)) == pytest.approx(sum(map(plain.get, dae)))


def test_teacher_bt1_keeps_the_teachers_tasks_and_adds_bt_to_primary_directions(trained):
    before, after = (
        {name for name, count in facts(trained, stage)["examples_drawn"].items() if count}
        for stage in ("multilingual-mt-mlm-dae", "teacher-bt1")
    )
    # zu has no monolingual text, so its side of the bitext serves.
    assert {"mlm/zu", "dae/zu", "bitext/zu-en"} < before
    assert after == before | {"bt1/en-ha", "bt1/ha-en"}


@pytest.mark.parametrize(("direction", "with_source"), [("en-ha", False), ("ha-en", True)])
def test_the_combiner_reads_both_hypotheses_and_the_source_if_asked(
    jobs, context, direction, with_source
):
    job, row = jobs[f"combination-{direction}"], ("red dog", "ja", "kare", "ja kare")
    data = job.data(context)
    x, y1, y2, y = data.vocabulary.encode(row)

    example = (stream := job.stream("rows", [row], data)).example(0, np.random.default_rng(), 0)

    assert stream.sizes(np.arange(1)) == [example.size]
    assert example.source == [SRC, *x] * with_source + [HYP, *y1, HYP, *y2, EOS]
    assert example.target == [*y, EOS]


def test_shards_in_order_are_the_unsharded_output(jobs, context, tmp_path):
    whole = jobs["bt1-en-ha-1"].model_copy(update={"shards": 1, "out": tmp_path / "whole"})
    whole.run(context)
    shards = [jobs[f"bt1-en-ha-{shard}"].out for shard in (1, 2)]
    assert list(read_parts(shards, [INPUT, OUTPUT])) == list(
        read_parts([whole.out], [INPUT, OUTPUT])
    )


def test_a_cap_takes_a_sample_and_not_the_first_lines(jobs):
    text = list(read_column(jobs["prepare-ha"].out, "ha"))
    taken = [line for (line,) in read_parts([jobs[f"bt1-en-ha-{n}"].out for n in (1, 2)], [INPUT])]
    assert len(taken) == 60
    assert taken != text[:60]


def test_empty_looping_and_overlong_output_is_dropped_and_counted(vocabulary, context, tmp_path):
    rows = [
        ("red dog", "ja kare"),
        ("red dog", ""),
        ("red dog sees the old bird", "ja kare ja kare ja kare ja kare ja kare"),
        ("red dog sees the old bird and small fish", "ja kare gani wannan tsoho"),
    ]
    write_rows(tmp_path / "part", [INPUT, OUTPUT], rows)
    data = TrainingData(vocabulary, 8, context.events, context.scratch)

    assert len(data.distilled("kd", [tmp_path / "part"])) == 1
    assert data.funnels["kd"].dropped == {"blank": 1, "looping": 1, "over max_sentence_tokens": 1}
    assert "kept 1 of 4" in context.events.warnings[0]


def test_several_processes_write_the_same_tokens_as_one(vocabulary, context, tmp_path, monkeypatch):
    monkeypatch.setattr("teachback.training.data.corpora.ROWS_AT_ONCE", 2)
    blank = [("red dog", "")] * 4  # whole batches of them
    write_rows(tmp_path / "kd", [INPUT, OUTPUT], toy.rows(["en", "ha"], 80, seed=1) + blank)
    written = []
    for processes in (1, 2):
        (scratch := tmp_path / str(processes)).mkdir()
        data = TrainingData(vocabulary, 250, context.events, scratch, True, processes)
        data.distilled("kd", [tmp_path / "kd"])
        written.append({file.name: file.read_bytes() for file in scratch.iterdir()})

    assert written[0] == written[1]
    assert (data.funnels["kd"].read, data.funnels["kd"].dropped["blank"]) == (84, 4)
