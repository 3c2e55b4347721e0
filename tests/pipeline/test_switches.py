"""What switching a step of the recipe off, repeating it, or giving it an outside teacher does."""

from contextlib import chdir

import pytest

from support.models import TINY
from support.workspaces import (
    facts,
    graph_in,
    graph_of,
    make_workspace,
    minimal_params,
    run_without_dvc,
)
from teachback.corpus.vocabulary import BT
from teachback.errors import UserError

EN_HA_ONLY = {"data.pairs.en-ha.directions": ["en-ha"], "multilingual.objectives": ["mt"]}
NLLB = {"pretrained.nllb": {"hub": "facebook/nllb-200-distilled-600M"}}
NO_TEACHERS = {"multilingual.enabled": False, "combination.init": "scratch"}


def graph_with(changes):
    return graph_of(minimal_params(changes=EN_HA_ONLY | changes))


def models_read_by(graph, stage):
    parents = graph.parents(graph.stages[stage])
    return [x for x in parents if not x.startswith(("prepare", "vocab", "held-out"))]


@pytest.mark.parametrize(
    ("changes", "teachers", "student_reads"),
    [
        ({"back_translation.enabled": False}, ["teacher"], ["kd-en-ha"]),
        ({"back_translation.rounds": 1}, ["teacher"], ["kd-en-ha", "bt1-en-ha"]),
        ({}, ["teacher-bt1"], ["kd-en-ha", "bt2-en-ha"]),
        ({"back_translation.rounds": 3}, ["teacher-bt1", "teacher-bt2"], ["kd-en-ha", "bt3-en-ha"]),
    ],
)
def test_the_last_round_goes_to_the_students_and_the_last_teacher_distils(
    changes, teachers, student_reads
):
    graph = graph_with(changes)
    last = teachers[-1] if teachers != ["teacher"] else "select-teacher"
    assert [name for name in graph.systems if name.startswith("teacher")] == teachers
    assert models_read_by(graph, "student-en-ha-kd1") == ["baseline-en-ha", *student_reads]
    assert models_read_by(graph, "kd-en-ha") == [last]
    assert teachers[-1] in graph.stages["final-en-ha"].job.candidates


@pytest.mark.parametrize(
    ("helpers", "first_round"),
    [(False, {"en-ha", "ha-en"}), (True, {"en-ha", "ha-en", "zu-en"})],  # zu has no text
)
def test_a_teacher_gets_bt_both_ways_and_a_student_only_its_own(helpers, first_round):
    changes = {"data.pairs.en-zu.helper": True, "back_translation.helpers": helpers}
    stages = graph_of(minimal_params(["en-ha", "en-zu"], changes=EN_HA_ONLY | changes)).stages
    assert set(map(str, stages["teacher-bt1"].job.bt)) == first_round
    assert [name for name in stages if name.startswith("bt2")] == ["bt2-en-ha"]


@pytest.mark.parametrize(
    ("text", "student_reads"),
    [("monolingual", ["kd-monolingual-en-ha"]), ("both", ["kd-en-ha", "kd-monolingual-en-ha"])],
)
def test_monolingual_source_text_is_distilled_for_the_student_alone(text, student_reads):
    graph = graph_with({"distillation.text": text})
    assert models_read_by(graph, "student-en-ha-kd1") == [
        "baseline-en-ha",
        *student_reads,
        "bt2-en-ha",
    ]
    assert "prepare-en" in graph.parents(graph.stages["kd-monolingual-en-ha"])
    assert "kd-monolingual-en-ha" not in models_read_by(graph, "combination-en-ha")


def test_without_kd_there_is_one_student_and_the_combiner_keeps_its_hypotheses():
    base, graph = graph_with({}), graph_with({"distillation.enabled": False})
    assert list(graph.stages["select-student-en-ha"].job.candidates) == ["kd0"]
    assert models_read_by(graph, "student-en-ha-kd0") == ["baseline-en-ha", "bt2-en-ha"]
    assert graph.stages["kd-en-ha"] == base.stages["kd-en-ha"]


def test_a_ratio_of_0_is_the_student_of_a_run_without_kd():
    swept, without = (
        graph_with(changes).stages["student-en-ha-kd0"]
        for changes in ({"student.kd_ratios": [0, 1]}, {"distillation.enabled": False})
    )
    assert swept == without


def test_without_the_combiner_nothing_is_decoded_for_it():
    graph = graph_with({"combination.enabled": False, "distillation.enabled": False})
    assert not [x for x in graph.stages if x.startswith(("kd", "hypotheses", "combination"))]


def test_without_the_tag_back_translation_looks_like_bitext(trained, context):
    with chdir(trained):
        stages = graph_in(trained).stages
        for stage, arguments in (("teacher-bt1", ["mt"]), ("student-en-ha-kd1", [])):
            for is_tagged in (True, False):
                job = stages[stage].job.model_copy(update={"bt_tag": is_tagged})
                streams = job.mixture(*arguments, job.data(context)).streams
                assert any(BT in each.tags for each in streams) == is_tagged
    jobs = [stage.job for stage in graph_with({"back_translation.tag": False}).stages.values()]
    assert {job.bt_tag for job in jobs if hasattr(job, "bt_tag")} == {False}


def test_an_outside_teacher_makes_the_first_round_and_whichever_steps_name_it():
    graph = graph_with(NLLB | {"back_translation.teacher": "nllb", "distillation.teacher": "nllb"})
    made_by = {
        name: models_read_by(graph, f"{name}-en-ha")
        for name in ("bt1", "bt2", "kd", "teacher-hypotheses")
    }
    assert made_by == {
        "bt1": ["pretrained-nllb"],
        "bt2": ["teacher-bt1"],
        "kd": ["pretrained-nllb"],
        "teacher-hypotheses": ["teacher-bt1"],
    }


def test_a_direction_that_the_outside_teacher_lacks_falls_to_our_own_with_a_note():
    changes = NLLB | {"pretrained.nllb.directions": ["en-ha"], "distillation.teacher": "nllb"}
    graph = graph_of(minimal_params(changes=changes))
    assert models_read_by(graph, "kd-ha-en") == ["teacher-bt1"]
    assert "nllb does not translate ha-en" in graph.notes[0]


def test_a_model_with_placeholders_is_one_for_each_direction():
    graph = graph_with({"pretrained.opus": {"hub": "Helsinki-NLP/opus-mt-{source}-{target}"}})
    assert graph.stages["pretrained-opus-ha-en"].job.hub == "Helsinki-NLP/opus-mt-ha-en"


@pytest.mark.parametrize(
    ("changes", "updates"),
    [
        ({}, 1 + 20 + 300 + 4000 + 50_000),
        ({"student.init": "scratch", "back_translation.rounds": 3}, 20 + 600 + 4000 + 50_000),
        ({"combination.enabled": False, "student.training.batch_tokens": 512}, 1 + 20 + 300 + 8000),
        ({"combination.enabled": False, "student.training.batch_tokens": 8}, 1 + 20 + 300 + 4000),
        ({"control.training.updates": 9}, 9),
    ],
)
def test_the_control_is_the_baseline_with_the_budget_of_the_whole_chain(changes, updates):
    steps = ("baseline", "multilingual", "teacher_bt1", "student", "combination")
    budgets = {
        f"{x}.training.updates": n for x, n in zip(steps, (1, 20, 300, 4000, 50_000), strict=True)
    }
    stages = graph_with(budgets | {"control.enabled": True} | changes).stages
    baseline, control = (stages[f"{name}-en-ha"].job for name in ("baseline", "control"))
    assert control.training == baseline.training.model_copy(update={"updates": updates})
    assert (control.inputs, control.architecture) == (baseline.inputs, baseline.architecture)
    assert stages["final-en-ha"].job.candidates["control"] == control.out


def test_the_control_and_the_students_each_have_a_model_of_their_own():
    own = {"control.model.width": 32, "student.model.feed_forward": 8, "student.init": "scratch"}
    stages = graph_with({"control.enabled": True} | own).stages
    baseline, control, student = (
        stages[name].job.architecture
        for name in ("baseline-en-ha", "control-en-ha", "student-en-ha-kd1")
    )
    assert control == baseline.model_copy(update={"width": 32})
    assert student == baseline.model_copy(update={"feed_forward": 8})


@pytest.mark.parametrize(("has_combiner", "dev"), [(True, "dev-kept-out"), (False, "dev")])
def test_final_is_chosen_on_all_of_dev_unless_a_combiner_learnt_from_part(has_combiner, dev):
    final = graph_with({"combination.enabled": has_combiner}).stages["final-en-ha"].job
    assert [folder.name for folder in final.dev.values()] == [dev]


def test_each_round_back_translates_another_sample():
    stages = graph_with({"back_translation": {"rounds": 3, "max_lines": 10}}).stages
    assert len({stages[f"bt{number}-en-ha"].job.seed for number in (1, 2, 3)}) == 3


def test_a_student_starts_where_its_teacher_ended(tmp_path):
    changes = {
        "vocabulary": {"algorithm": "bpe", "pair_size": 400, "multilingual_size": 400},
        "vocabulary.multilingual_text": "bitext",
        "multilingual": {"objectives": ["mt"], "model": TINY.model_dump()},
        "multilingual.training": {"updates": 30, "warmup_updates": 5},
        "back_translation.enabled": False,
        "distillation.enabled": False,
        "student": {"init": "teacher", "training": {"updates": 1, "learning_rate": 1e-9}},
        "language_id.default": "none",
    }
    folder = make_workspace(tmp_path, changes=EN_HA_ONLY | changes)
    run_without_dvc(folder, "student-en-ha-kd0")

    teacher, student = (facts(folder, x) for x in ("multilingual-mt", "student-en-ha-kd0"))
    assert student["dev_loss"] == pytest.approx(teacher["dev_loss"], abs=1e-5)


@pytest.mark.parametrize("rounds", [{"enabled": False}, {"rounds": 3, "max_lines": 10}])
def test_a_run_with_a_control_tests_every_system_against_it(tmp_path, rounds):
    changes = {
        "control.enabled": True,
        "back_translation": rounds,
        "combination.enabled": False,
        "distillation.enabled": False,
        "student.init": "teacher",
        "training.updates": 2,
        "language_id.default": "none",
    }
    run_without_dvc(folder := make_workspace(tmp_path, changes=EN_HA_ONLY | changes))

    scores = facts(folder, "significance")["scores"]["test"]
    assert facts(folder, "control-en-ha")["updates"] == (8 if "rounds" in rounds else 4)
    assert "bleu_p_control" in scores["final"]["en-ha"]
    assert scores["student"]["en-ha"]["previous"] == (
        "teacher-bt2" if "rounds" in rounds else "teacher"
    )
    assert scores["teacher-bt1" if "rounds" in rounds else "teacher"]["en-ha"]["previous"] == "mt"
    assert "final against the control" in (folder / "reports/summary.txt").read_text()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (NO_TEACHERS, "distillation: without `multilingual` it needs a `teacher`"),
        ({"multilingual.enabled": False}, "combination.init: without `multilingual`"),
        ({"distillation.teacher": "nllb"}, "'nllb' is not a name under `pretrained`"),
        (
            NLLB | {"pretrained.nllb.directions": ["en-ha"], "back_translation.teacher": "nllb"},
            "nllb translates none of ha-en",
        ),
        ({"combination.enabled": False, "selection.final": "combination"}, "selection.final"),
        (
            {
                "student.use_bitext": False,
                "distillation.enabled": False,
                "back_translation.enabled": False,
            },
            "en-ha has no KD and no BT",
        ),
        (
            {
                "student": {"use_bitext": False, "kd_ratios": [0, 1]},
                "back_translation.enabled": False,
            },
            "en-ha has no KD and no BT",
        ),
        (
            {"student.init": "teacher", "baseline.model.width": 32},
            "student.model.width: 32 cannot",
        ),
        ({"student.init": "models:/p.final-en-ha@candidate"}, "moves with each run"),
        ({"vocabulary.frozen_from": "previous"}, "moves with each run"),
        ({"vocabulary.frozen_from": 12345678}, "in quotes if it is all digits"),
        ({"student.init": "nllb"}, "student.init: expected scratch"),
        ({"pretrained.x": {"hub": "a/b", "path": "c"}}, "give one of `hub`"),
        ({"pretrained.control": {"hub": "a/b"}}, "the recipe uses this name"),
        ({"student.model.width": 32}, "student.model.width: 32 cannot start from the baseline's"),
        ({"selection.final": "control"}, "not every direction trains a control"),
        ({"engine": "fairseq", "training.optimizer": "muon"}, "fairseq has no muon"),
    ],
)
def test_a_recipe_that_cannot_work_is_refused(changes, message):
    with pytest.raises(UserError, match=message):
        graph_with(changes)


@pytest.mark.parametrize(("setting", "name"), [("pair", "en-ha"), ("teacher", "multilingual")])
def test_a_student_keeps_its_teachers_vocabulary_if_asked(setting, name):
    stages = graph_with({"student": {"init": "teacher", "vocabulary": setting}}).stages
    assert stages["student-en-ha-kd1"].job.vocabulary.stem == name


def test_later_teachers_may_weigh_their_tasks_otherwise():
    changes = {"multilingual.objectives": ["mt-dae"], "teacher_bt1.task_weights.dae": 0.01}
    stages = graph_with(changes).stages
    first, later = (stages[x].job.task_weights for x in ("multilingual-mt-dae", "teacher-bt1"))
    assert (later["dae"], later["mt"]) == (0.01, first["mt"])
    assert first["dae"] != 0.01
