"""Stages that are really killed, and then run again."""

import shutil
import signal
from contextlib import chdir
from functools import partial

import pytest

from support import toy
from support.events import Listener
from support.processes import run_doomed
from support.workspaces import checked, edit_params, facts, make_workspace, run_without_dvc
from teachback.config.trials import MAIN, Trial
from teachback.corpus.folder import read_column
from teachback.errors import UserError
from teachback.pipeline import layout
from teachback.pipeline.execution.runner import run_stage
from teachback.pipeline.execution.saved_work import superseded_work
from teachback.training.checkpoints import load_state
from teachback.translation.translator import _SubwordTranslator

STAGE = "multilingual-mt-mlm-dae"
WEIGHTS = "outputs/models/mt-mlm-dae/weights.safetensors"
STEP = "teachback.training.optim.adam.Adam.step"
WRITE = "teachback.training.checkpoints.save_file"


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """Every task, with dropout, over several epochs of each."""
    folder = make_workspace(
        tmp_path_factory.mktemp("unbroken"),
        changes={
            "training.updates": 60,
            "training.validate_every": 10,
            "training.dropout": 0.1,
            "training.average_checkpoints": 2,
            "multilingual.objectives": ["mt-mlm-dae"],
            "language_id.default": "none",
        },
    )
    run_without_dvc(folder, STAGE)
    return folder


@pytest.fixture
def folder(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "copy")


def rerun(folder, stage=STAGE):
    checked(folder)
    with chdir(folder):
        run_stage(stage, events := Listener())
    return events


def saved_update(folder, stage=STAGE):
    return max(
        (load_state({}, each).update for each in (folder / layout.RESUME).glob(f"{stage}/*")),
        default=0,
    )


def untimed(found):
    curve = [point | {"target_tokens_per_second": 0} for point in found["curve"]]
    return found | {"seconds": 0, "curve": curve}


def assert_same_result(folder, unbroken):
    assert (folder / WEIGHTS).read_bytes() == (unbroken / WEIGHTS).read_bytes()
    assert untimed(facts(folder, STAGE)) == untimed(facts(unbroken, STAGE))
    assert not (folder / layout.RESUME / STAGE).exists()


def test_training_killed_again_and_again_ends_on_the_same_weights_bit_for_bit(folder, unbroken):
    # Each validation writes a checkpoint, and then the state.
    for target, nth, moment, saved in [
        (STEP, 14, "after", 10),
        (WRITE, 2, "halfway", 10),  # the state
        (WRITE, 3, "halfway", 20),  # a checkpoint
        (WRITE, 2, "after", 20),  # the state is written but not yet in place
        ("teachback.training.checkpoints.save_tensors", 2, "after", 30),  # nothing is pruned yet
        ("teachback.training.engine.export_ctranslate2", 1, "before", 60),
    ]:
        assert run_doomed(folder, STAGE, target, nth, moment).returncode == -signal.SIGKILL
        assert saved_update(folder) == saved

    assert "resuming after update 60" in rerun(folder).notes
    assert_same_result(folder, unbroken)


def test_the_timer_saves_between_validations(folder, unbroken):
    edit_params(folder, {"runtime.save_every_seconds": 0})
    checked(folder)
    run_doomed(folder, STAGE, STEP, 17)

    assert "resuming after update 16" in rerun(folder).notes
    assert_same_result(folder, unbroken)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT"])
def test_a_request_to_stop_loses_no_update(folder, unbroken, name):
    stopped = run_doomed(folder, STAGE, STEP, 17, signal=name)
    assert stopped.returncode == 1
    assert stopped.stderr.startswith("error: stopped, and saved update 17;")

    assert "resuming after update 17" in rerun(folder).notes
    assert_same_result(folder, unbroken)


class FailingAtTheSecondValidation(Listener):
    def measure(self, update, values):
        if update > 10:
            raise UserError("enough")


def is_resumed(folder, trial=MAIN):
    """The stage is stopped again, having saved its first validation."""
    checked(folder, trial=trial)
    with chdir(folder), pytest.raises(UserError, match="enough"):
        run_stage(STAGE, events := FailingAtTheSecondValidation())
    return "resuming after update 10" in events.notes


def test_state_is_resumed_only_with_the_same_settings_and_text(folder):
    resumes = partial(is_resumed, folder)
    text = folder / "outputs/corpora/monolingual/ha/ha.txt"
    original = text.read_bytes()
    assert [resumes(), resumes()] == [False, True]
    edit_params(folder, {"runtime.micro_batch_tokens": 100})
    assert resumes()
    text.write_bytes(original.replace(b"kare", b"kifi", 1))
    assert not resumes()
    text.write_bytes(original)
    edit_params(folder, {"multilingual.dae.swap_rate": 0.2})
    assert not resumes()
    edit_params(folder, {"multilingual.dae.swap_rate": 0.1})
    assert resumes()


def test_stopped_work_outlasts_other_settings_variants_and_seeds(folder):
    edit_params(folder, {"training.seed": [1, 2], "variants.slow.training.learning_rate": 0.001})
    stopped = [Trial(variant="slow"), Trial(seed=2), MAIN]
    assert not any(is_resumed(folder, trial) for trial in stopped)

    edit_params(folder, {"training.learning_rate": 0.002})
    rerun(folder)
    assert len(list((folder / layout.RESUME / STAGE).iterdir())) == len(stopped)
    with chdir(folder):
        assert len(superseded_work()) == 1  # the base's, which `teachback gc` would remove
    edit_params(folder, {"training.learning_rate": 0.005})
    assert all(is_resumed(folder, trial) for trial in stopped)


def test_killed_decoding_loses_no_line_and_repeats_none(folder, monkeypatch):
    toy.write(folder / "corpus/mono/ha.txt", toy.lines("ha", 9000, seed="many"))
    edit_params(folder, {"decoding.beam_size": 1})
    run_without_dvc(folder, "bt1-en-ha")
    out = folder / "outputs/corpora/bt1/en-ha/part-1"
    whole = {path.name: path.read_bytes() for path in out.iterdir()}
    lines = list(read_column(out, "input"))

    killed = run_doomed(
        folder, "bt1-en-ha", "teachback.stages.decode.decode.write_lines", 4, "halfway"
    )
    assert killed.returncode == -signal.SIGKILL
    saved = sum(
        len(path.read_text().splitlines()) for path in (folder / layout.RESUME).glob("bt1*/*/*.txt")
    )
    translated, translate = [], _SubwordTranslator.translate
    monkeypatch.setattr(
        _SubwordTranslator,
        "translate",
        lambda self, batch, direction: (
            translated.extend(batch) or translate(self, batch, direction)
        ),
    )
    rerun(folder, "bt1-en-ha")

    assert {path.name: path.read_bytes() for path in out.iterdir()} == whole
    assert 0 < len(translated) == len(lines) - saved < len(lines)
