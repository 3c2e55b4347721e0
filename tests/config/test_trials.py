"""Variants and seeds, as params.yaml describes them."""

import json

import pytest

from support.workspaces import minimal_params
from teachback.config.params import load_trials, params_values, parse_config
from teachback.config.trials import MAIN, Trial
from teachback.errors import UserError


def config_of(changes, **trial):
    return parse_config(minimal_params(changes=changes), trial=Trial(**trial))


def test_a_variant_changes_only_what_it_names_whether_dotted_or_nested():
    variants = {"x": {"student.training.updates": 7, "back_translation": {"tag": False}}}
    changes = {"variants": variants, "back_translation.shards": 2}
    base, variant = config_of(changes), config_of(changes, variant="x")
    assert (variant.student.training.updates, variant.back_translation.tag) == (7, False)
    assert variant.back_translation.shards == 2
    assert base.back_translation.tag


def test_a_variant_leaves_alone_a_section_that_shares_an_anchor_with_its_own():
    values = minimal_params() | params_values(
        "student: {training: &same {updates: 5}}\n"
        "combination: {training: *same}\n"
        "variants: {x: {student.training.updates: 7}}"
    )
    config = parse_config(values, trial=Trial(variant="x"))
    assert (config.student.training.updates, config.combination.training.updates) == (7, 5)


def test_each_variant_runs_with_each_of_its_seeds(tmp_path):
    variants = {"both": {}, "one": {"training.seed": 9}}
    values = minimal_params(changes={"training.seed": [5, 0], "variants": variants})
    (path := tmp_path / "params.yaml").write_text(json.dumps(values))
    seeds = {
        name: [parse_config(values, trial=trial).training.seed for trial in trials]
        for name, trials in load_trials(path).items()
    }
    assert seeds == {"base": [5, 0], "both": [5, 0], "one": [9]}
    assert parse_config(values, trial=Trial(seed=5)).trial == MAIN


@pytest.mark.parametrize("trial", [MAIN, Trial(seed=0), Trial(variant="no-kd", seed=2)])
def test_a_trial_is_read_back_from_its_command(trial):
    assert Trial.from_command(" ".join(["sh stage.sh check", *trial.flags])) == trial


@pytest.mark.parametrize(
    ("changes", "trial", "message"),
    [
        ({"variants": {"a": {}}}, {"variant": "b"}, "no `variants.b`; it has base, a"),
        ({"variants": {"a": {"student.ini": 1}}}, {"variant": "a"}, "(?s)variants.a in.*mean init"),
        ({"variants": {"base": {}}}, {}, "choose another"),
        ({"variants": {"a": {"tracking.project": "b"}}}, {}, "every variant shares `tracking`"),
        ({"variants": {"a": None}}, {}, "variants.a: expected keys and values"),
        ({"training.seed": [1, 1]}, {}, "training.seed: 1 is listed twice"),
        ({"training.seed": []}, {}, "training.seed: is empty"),
        ({"training.seed": [1, "two"]}, {}, "training.seed: should be a valid integer"),
        ({"training.seed": [1, 2]}, {"seed": 3}, "does not list 3"),
    ],
)
def test_mistakes_are_named(changes, trial, message):
    with pytest.raises(UserError, match=message):
        config_of(changes, **trial)
