"""The settings that a run's stages really get: each inherited value, and nothing that is unused."""

from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

from teachback.config.models import Objective, TaskWeights, Training
from teachback.config.schema import Config
from teachback.config.steps import TEACHER, TrainedStep

_DECIDE_NOTHING = {"runtime", "tracking", "cluster", "variants"}
_HOW_MUCH_TO_DECODE = ("max_lines", "shards", "beam_size", "precision")


def settings_in_effect(config: Config) -> dict[str, Any]:
    """As nested JSON."""
    values = _inherited(config).model_dump(mode="json", exclude=_DECIDE_NOTHING)
    if config.filters.similarity:
        values["filters"]["similarity"] = config.filters.similarity.model_dump(mode="json")
    for key in _unused(config):
        *sections, name = key.split(".")
        reduce(getitem, sections, values).pop(name, None)
    return values


def _inherited(config: Config) -> Config:
    changes: dict[str, dict[str, Any]] = {
        key: {"training": config.training_of(step)}
        for key, step in config
        if isinstance(step, TrainedStep)
    }
    changes["control"]["training"] = config.control_training
    changes["control"]["model"] = config.bilingual_model(config.control)
    changes["distillation"]["training"] = config.distilled_training
    changes["student"]["model"] = config.bilingual_model(config.student)
    changes["combination"]["model"] = config.combiner_model
    weights = config.teacher_bt1.task_weights.over(config.multilingual.task_weights)
    changes["teacher_bt1"]["task_weights"] = weights
    for key in ("back_translation", "distillation"):
        decoding = getattr(config, key).decoding(config.decoding)
        own = changes.setdefault(key, {})
        own |= {"beam_size": decoding.beam_size, "precision": decoding.precision}
    changes["back_translation"]["rounds"] = config.bt_rounds
    steps = {key: getattr(config, key).model_copy(update=own) for key, own in changes.items()}
    return config.model_copy(update=steps)


def _unused(config: Config) -> Iterator[str]:
    """Their dotted keys, each before the section that holds it."""
    yield from _overridden_everywhere(config)
    yield from _unused_weights("multilingual", config.objectives)
    yield from _unused_weights("teacher_bt1", config.possible_teachers)
    yield from (f"multilingual.{task}" for task in _absent_tasks(config.objectives))
    is_used = {
        "multilingual.helper_weight": bool(config.data.helpers),
        "student.kd_ratios": config.distillation.for_first_student,
        "distillation.kd_ratio": config.distillation.from_rescoring,
        "distillation.training": config.distillation.from_rescoring,
        "student.bt_share": config.back_translation.enabled,
        "student.vocabulary": config.student.init == TEACHER,
        "selection.teacher": config.multilingual.enabled,
        "selection.combination_margin": config.combination.enabled or config.rescoring.enabled,
        "teacher_bt1": config.bt_rounds > 1,
        "curve": config.curve.enabled,
    }
    yield from (key for key in is_used if not is_used[key])
    # A combiner's hypotheses are decoded as KD is, even where no student learns from KD.
    still_used = {"distillation": _HOW_MUCH_TO_DECODE if config.combination.enabled else ()}
    for key, step in config:
        if key not in _DECIDE_NOTHING and not getattr(step, "enabled", True):
            shown = ("enabled", *still_used.get(key, ()))
            yield from (f"{key}.{name}" for name, _ in step if name not in shown)


def _overridden_everywhere(config: Config) -> Iterator[str]:
    """The control inherits through the baseline, so it uses no key that the baseline does not."""
    written = [step.training.model_fields_set for step in config.trained_steps.values()]
    return (f"training.{key}" for key in Training.model_fields if all(key in x for x in written))


def _unused_weights(step: str, objectives: list[Objective]) -> Iterator[str]:
    """Translation alone needs no weight."""
    absent = _absent_tasks(objectives)
    if all(each == "mt" for each in objectives):
        absent = list(TaskWeights.model_fields)
    return (f"{step}.task_weights.{task}" for task in absent)


def _absent_tasks(objectives: list[Objective]) -> list[str]:
    tasks = {task for objective in objectives for task in objective.split("-")}
    return [task for task in TaskWeights.model_fields if task not in tasks]
