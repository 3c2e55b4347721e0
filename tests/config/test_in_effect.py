"""The settings that are shown for a run are those that its stages were given."""

import pytest

from support.workspaces import graph_of, minimal_params
from teachback.config.in_effect import settings_in_effect
from teachback.config.params import parse_config
from teachback.history.run import flatten

STEPS = {
    "baseline": "baseline-en-ha",
    "control": "control-en-ha",
    "multilingual": "multilingual-mt-dae",
    "teacher_bt1": "teacher-bt1",
    "student": "student-en-ha-kd1",
    "combination": "combination-en-ha",
}
LAYERED = {
    "training.optimizer": "muon",
    "training.learning_rate": 0.012,
    "baseline.training.dropout": 0.3,
    "control.enabled": True,
    "student.training.updates": 77,
    "multilingual.objectives": ["mt-dae"],
    "multilingual.task_weights.dae": 0.9,
    "back_translation.beam_size": 1,
}


def shown(changes):
    return flatten(settings_in_effect(parse_config(minimal_params(changes=changes))))


@pytest.mark.parametrize(("step", "stage"), STEPS.items())
def test_a_steps_training_and_model_are_those_of_its_job(step, stage):
    values = minimal_params(changes=LAYERED)
    job, own = graph_of(values).stages[stage].job, settings_in_effect(parse_config(values))[step]
    assert own["training"] == job.training.model_dump()
    assert (own["training"]["optimizer"], own["training"]["learning_rate"]) == ("muon", 0.012)
    if step == "teacher_bt1":
        assert own["task_weights"] == job.task_weights == {"mt": [0.5, 0.8], "dae": 0.9}
    else:
        assert own["model"] == job.architecture.model_dump()


def test_synthetic_text_shows_the_beam_that_it_was_decoded_with():
    settings = shown(LAYERED)
    assert (settings["back_translation.beam_size"], settings["distillation.beam_size"]) == (1, 2)


def test_a_step_or_task_that_did_not_run_has_no_settings():
    off = {f"{x}.enabled": False for x in ("back_translation", "distillation", "combination")}
    settings = shown(off | {"multilingual.objectives": ["mt-dae"]})
    steps = ("control", "back_translation", "teacher_bt1", "distillation", "combination")
    assert {key for key in settings if key.startswith(steps)} == {*off, "control.enabled"}
    assert "multilingual.dae.infill_rate" in settings
    assert not [key for key in settings if "mlm" in key or "kd_ratios" in key]


def test_a_shared_value_that_every_step_overrides_is_left_out():
    settings = shown({f"{step}.training.updates": 5 for step in STEPS})
    assert "training.updates" not in settings
    assert settings["training.batch_tokens"] == 256


@pytest.mark.parametrize("objectives", [["mt"], ["mt-mlm"]])
def test_translation_alone_has_no_weight(objectives):
    settings = shown({"multilingual.objectives": objectives})
    assert ("multilingual.task_weights.mt" in settings) == (objectives != ["mt"])
