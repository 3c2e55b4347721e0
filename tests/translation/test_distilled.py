"""The student that goes on to learn from its own rescoring."""

from contextlib import chdir

import pytest

from support import toy
from support.models import EN_HA
from support.workspaces import graph_of, minimal_params
from teachback.config.models import Decoding, Runtime
from teachback.errors import UserError
from teachback.translation.manifest import Search, read_manifest
from teachback.translation.standalone import CTRANSLATE2_FORMAT, write_standalone
from teachback.translation.translator import load_system

ON = {"rescoring.enabled": True, "distillation.teacher": "rescoring"}
SEARCH = Search(patience=3, repetition_penalty=1.2, bt_tag=True)
NARROW = Decoding(beam_size=5, distilled_beam_size=2)


def graph_with(changes):
    return graph_of(minimal_params(changes=ON | changes))


@pytest.fixture
def distilled(trained, context, tmp_path):
    stages = graph_with({"distillation.training.updates": 2}).stages
    rescoring = tmp_path / "rescoring"
    here = {"start_from": rescoring, "out": tmp_path / "distilled", "out_checkpoints": None}
    with chdir(trained):
        stages["rescoring-en-ha"].job.model_copy(update={"out": rescoring}).run(context)
        read_manifest(rescoring).model_copy(update={"search": SEARCH}).write(rescoring)
        stages["distilled-en-ha"].job.model_copy(update=here).run(context)
    return tmp_path / "distilled"


def test_the_rescoring_teaches_its_own_student_who_has_had_no_kd_before():
    graph = graph_with({"distillation.text": "both", "distillation.kd_ratio": 3})
    job = {name: stage.job for name, stage in graph.stages.items()}
    kd = [job["kd-en-ha"], job["kd-monolingual-en-ha"]]

    assert [name for name in job if name.startswith("student-en-ha")] == ["student-en-ha-kd0"]
    assert {each.system for each in kd} == {job["rescoring-en-ha"].out}
    assert job["distilled-en-ha"].start_from == job["rescoring-en-ha"].out
    assert job["distilled-en-ha"].kd == [each.out for each in kd]
    assert job["distilled-en-ha"].kd_ratio == 3
    assert job["final-en-ha"].candidates["distilled"] == job["distilled-en-ha"].out


def test_it_trains_as_the_student_does_but_for_what_distillation_says():
    changes = {"student.training": {"updates": 50, "dropout": 0.25}}
    graph = graph_with(changes | {"distillation.training.updates": 7})
    training = graph.stages["distilled-en-ha"].job.training
    assert (training.updates, training.dropout) == (7, 0.25)


@pytest.mark.parametrize(("own", "expected"), [({}, 700), ({"validate_every": 70}, 70)])
def test_no_early_checkpoint_can_win_unless_it_is_asked_to_validate(own, expected):
    changes = {
        "student.training.validate_every": 10,
        "distillation.training": {"updates": 700} | own,
    }
    assert graph_with(changes).stages["distilled-en-ha"].job.training.validate_every == expected


def test_it_keeps_the_search_that_dev_chose_for_the_rescoring(distilled):
    own = read_manifest(distilled).own_decoding(NARROW)
    assert (own.beam_size, own.patience, own.repetition_penalty) == (2, 3, 1.2)


def test_a_combiner_still_reads_the_teachers_own_translations():
    job = {name: stage.job for name, stage in graph_with({}).stages.items()}
    assert job["combination-en-ha"].first_on_bitext == [job["teacher-hypotheses-en-ha"].out]
    assert job["teacher-hypotheses-en-ha"].system == job["teacher-bt1"].out


def test_rescoring_must_win_by_the_margin_of_a_combination():
    final = graph_with({"selection.combination_margin": 0.7}).stages["final-en-ha"].job
    assert final.margins["rescoring"] == 0.7


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rescoring.enabled": False}, "distillation.teacher: `rescoring` is off"),
        (
            {"distillation.teacher": None, "selection.final": "distilled"},
            "not every direction trains a distilled",
        ),
        (
            {"student.use_bitext": False, "back_translation.enabled": False},
            "has no KD and no BT either",
        ),
    ],
)
def test_settings_that_leave_it_or_its_student_without_a_teacher_are_refused(changes, message):
    with pytest.raises(UserError, match=message):
        graph_with(changes)


def test_it_alone_has_the_narrower_beam_and_a_callers_own_beam_wins(distilled, trained):
    def widest(folder, decoding):
        system = load_system(folder, decoding, Runtime(device="cpu", threads=1))
        return max(map(len, system.n_best(toy.lines("en", 5, seed="new"), EN_HA, 9)))

    assert widest(distilled, NARROW) == 2
    assert widest(trained / "outputs/models/student/en-ha", NARROW) == 5
    assert widest(distilled, NARROW.with_beam(4)) == 4
    assert widest(distilled, Decoding(beam_size=3)) == 3


def test_another_tool_is_told_its_beam(distilled, tmp_path):
    write_standalone(distilled, EN_HA, CTRANSLATE2_FORMAT, tmp_path / "out", NARROW)
    assert "beam_size=2," in (tmp_path / "out/README.md").read_text()
