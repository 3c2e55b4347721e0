"""The settings of earlier releases."""

import json
from contextlib import chdir

import pytest

from support.events import Listener
from support.workspaces import changed, checked, graph_of, make_workspace, minimal_params
from teachback.config.migration import Deleted, Renamed, migrated
from teachback.config.params import parse_config
from teachback.config.trials import Trial
from teachback.errors import UserError
from teachback.pipeline import layout
from teachback.pipeline.workspace.machine import read_machine

OLD_AND_NEW = [
    ({"runtime.fused_attention": True, "runtime.compile": False}, {"runtime.fast_path": True}),
    ({"runtime.fused_attention": False, "runtime.cuda_graphs": True}, {}),
    ({"vocabulary.tokenise_once": True}, {}),
    ({"student.init": "teacher-bt1"}, {"student.init": "teacher"}),
    ({"combination.init": "teacher-bt1"}, {"combination.init": "teacher"}),
]


def settings(values, variant="base"):
    return parse_config(values, trial=Trial(variant=variant)).model_dump(exclude={"variants"})


@pytest.mark.parametrize(("old", "new"), OLD_AND_NEW, ids=str)
def test_an_old_key_is_migrated_in_the_base_and_in_a_variant(old, new):
    expected = settings(minimal_params(changes=new))
    assert settings(minimal_params(changes=old)) == expected
    for variant in (old, changed({}, old)):  # dotted, and nested
        assert settings(minimal_params() | {"variants": {"x": variant}}, "x") == expected


def test_each_old_key_gets_a_note_and_the_file_is_left_alone(tmp_path):
    old = {key: value for each, _ in OLD_AND_NEW for key, value in each.items()}
    before = (make_workspace(tmp_path, changes=old) / "params.yaml").read_bytes()
    checked(tmp_path, events := Listener())
    assert {x.split(": ")[1] for x in events.notes if x.startswith("params.yaml")} == set(old)
    assert (tmp_path / "params.yaml").read_bytes() == before
    assert not parse_config(minimal_params()).notes


def test_the_new_key_wins_over_the_old_one():
    both = {"runtime.fused_attention": False, "runtime.fast_path": True}
    assert parse_config(minimal_params(changes=both)).runtime.fast_path


def test_a_star_stands_for_any_section_even_one_that_an_anchor_shares():
    shared = {"old": 1, "gone": 2}
    values = {"a": {"training": shared}, "b": {"training": shared}, "c": 3}
    changes = [Renamed("*.training.old", "new"), Deleted("*.training.gone", "of this")]
    new = {"training": {"new": 1}}
    assert migrated(values, changes)[0] == {"a": new, "b": new, "c": 3}
    assert shared == {"old": 1, "gone": 2}


def test_the_machine_file_of_an_earlier_release_is_read(tmp_path):
    checked(make_workspace(tmp_path))
    with chdir(tmp_path):
        values = json.loads(layout.MACHINE.read_bytes())
        del values["runtime"]["fast_path"]
        values["runtime"] |= {"fused_attention": True, "cuda_graphs": True, "compile": False}
        layout.MACHINE.write_text(json.dumps(values))
        assert read_machine().runtime.fast_path


def candidates(rounds, final=None):
    changes = {"back_translation.rounds": rounds, "selection.final": final}
    job = graph_of(minimal_params(changes=changes)).stages["final-en-ha"].job
    return [(name, str(path.relative_to(layout.MODELS))) for name, path in job.candidates.items()]


def test_every_teacher_is_a_candidate_for_final_cheapest_first():
    assert candidates(3) == [
        ("baseline", "baseline/en-ha"),
        ("student", "student/en-ha"),
        ("teacher-bt0", "teacher"),
        ("teacher-bt1", "teacher-bt1"),
        ("teacher-bt2", "teacher-bt2"),
        ("combination", "combination/en-ha"),
    ]


@pytest.mark.parametrize(
    ("rounds", "final", "shipped"),
    [
        (3, "teacher-bt0", "teacher"),
        (3, "teacher-bt1", "teacher-bt1"),
        (3, "teacher", "teacher-bt2"),
        (1, "teacher", "teacher"),
        (1, "teacher-bt1", "teacher"),  # migrated, since there is no such row
    ],
)
def test_final_may_be_pinned_to_any_teacher(rounds, final, shipped):
    assert [folder for _, folder in candidates(rounds, final)] == [shipped]


def test_a_teacher_that_is_not_trained_cannot_be_pinned():
    with pytest.raises(UserError, match="one of baseline, student, teacher-bt0, teacher-bt1, comb"):
        candidates(2, "teacher-bt2")
