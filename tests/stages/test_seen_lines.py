"""Lines that an outside model was trained on are never scored as if they were unseen."""

import shutil

import pytest

from support import toy
from support.workspaces import (
    checked,
    edit_params,
    graph_of,
    make_workspace,
    minimal_params,
    run_without_dvc,
)
from teachback.config.languages import Direction
from teachback.corpus.folder import read_rows
from teachback.corpus.scored_sets import read_test_sets
from teachback.corpus.training_text import TRAINING_TEXT, TrainingText
from teachback.errors import UserError
from teachback.stages.record import read_record

BASELINE = "outputs/models/baseline/en-ha"
SEEN = toy.rows(["en", "ha"], 200, seed="train")


def unseen(part, count):
    return [(f"red {part} {n}", f"ja {part} {n}") for n in range(count)]


@pytest.fixture(scope="module")
def parent(tmp_path_factory):
    folder = make_workspace(tmp_path_factory.mktemp("parent"), changes={"training.updates": 2})
    toy.write_part(folder, "en-ha", "dev", unseen("dev", 10))
    toy.write_part(folder, "en-ha", "test", unseen("test", 23))
    run_without_dvc(folder, "baseline-en-ha")
    return folder / BASELINE


@pytest.fixture
def folder(tmp_path, parent):
    """Its sets have lines of the parent's bitext, one of them with another reference."""
    shutil.copytree(parent, tmp_path / "old")
    changes = {"imported.old.en-ha": "old", "training.updates": 2, "language_id.default": "none"}
    make_workspace(tmp_path, changes=changes)
    toy.write_part(tmp_path, "en-ha", "dev", SEEN[100:105] + unseen("dev", 10))
    reworded = SEEN[0][0].upper() + "!", "wata fassara"
    toy.write_part(tmp_path, "en-ha", "test", [reworded, *SEEN[1:36], *unseen("test", 23)])
    return tmp_path


def held_out(folder):
    """Dev, test, and what the report will say."""
    run_without_dvc(folder, "held-out-en-ha")
    own = folder / "outputs/held-out/en-ha"
    ((_, test),) = read_test_sets(own / "tests", Direction.parse("en-ha"))
    record = read_record(path := folder / "outputs/records/held-out-en-ha.json")
    assert path.relative_to(folder) in checked(folder).stages["report"].job.records
    return (
        list(read_rows(own / "dev", ["en", "ha"])),
        list(zip(test.sources, *test.references, strict=True)),
        "\n".join(record.job.caveats(record.result)),
    )


def test_what_a_parent_was_trained_on_is_left_out_and_counted(folder):
    edit_params(folder, {"baseline.init": "old"})
    dev, test, caveats = held_out(folder)
    assert (dev, test) == (unseen("dev", 10), unseen("test", 23))
    assert "5 of 15 in dev, 36 of 59 in test/en-ha" in caveats
    assert "unknown" not in caveats


def test_a_model_that_is_only_scored_changes_test_but_not_dev(folder):
    dev, test, caveats = held_out(folder)
    assert (len(dev), test) == (15, unseen("test", 23))
    assert "old was trained on 5 of the dev lines" in caveats


def test_a_model_passes_on_what_its_parent_had_seen(folder):
    edit_params(folder, {"baseline.init": "old"})
    toy.write_part(folder, "en-ha", "train", toy.rows(["en", "ha"], 200, seed="more"))
    run_without_dvc(folder, "baseline-en-ha")
    text, key = TrainingText.of(folder / BASELINE), SEEN[0][0].replace(" ", "")
    assert text.is_complete
    assert text.among([key, "reddev1", "redtest1"]) == {key}
    assert key.encode() not in (folder / BASELINE / TRAINING_TEXT).read_bytes()


def test_a_parent_whose_text_is_unknown_is_named_and_so_are_its_children(folder):
    (folder / "old" / TRAINING_TEXT).unlink()
    edit_params(folder, {"baseline.init": "old"})
    _, test, caveats = held_out(folder)
    assert len(test) == 59
    assert "training text of old is wholly or partly unknown" in caveats
    run_without_dvc(folder, "baseline-en-ha")
    assert not TrainingText.of(folder / BASELINE).is_complete


def test_a_set_with_no_unseen_line_is_refused_before_training(folder):
    toy.write_part(folder, "en-ha", "test", SEEN[:20])
    with pytest.raises(UserError, match="every line of test/en-ha was in the training text of old"):
        run_without_dvc(folder, "held-out-en-ha")


def test_every_registered_parent_is_known_before_the_sets_are_fixed():
    inits = ["baseline", "multilingual", "teacher_bt1", "student", "combination"]
    changes = {f"{step}.init": f"models:/old.{step}/1" for step in inits}
    changes["student.init"] = "models:/old.final-{direction}/1"
    graph = graph_of(minimal_params(changes=changes))
    parents = {getattr(stage.job, "start_from", None) for stage in graph.stages.values()} - {None}
    assert len(parents) == 6
    assert {model.folder for model in graph.stages["held-out-en-ha"].job.models} == parents
