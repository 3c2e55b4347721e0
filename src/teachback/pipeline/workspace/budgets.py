"""Fits a workspace's budgets to the time that its user has, by `plan`'s own estimate."""

import math
from typing import Any

from teachback.config.loading import parse_config
from teachback.config.overrides import lay_over
from teachback.config.profiles.scaling import budget_of, rounded, with_updates_times
from teachback.config.schema import Config
from teachback.errors import UserError
from teachback.pipeline.graph import Graph, final_stage
from teachback.pipeline.recipe.recipe import build_graph
from teachback.pipeline.workspace.estimate import Estimate, estimate, stage_seconds
from teachback.stages.job import Role

Params = dict[str, Any]  # the values of params.yaml, or overrides of them

_LEAST_FACTOR, _MOST_FACTOR = 0.05, 2000.0
_HALVINGS = 11  # of that range's logarithm, which leaves under 1%


def fit_to_hours(params: Params, hours: float, has_control: bool) -> Params:
    """As overrides. Every model's updates grow or shrink alike; a control counts in the hours."""

    def overrides(factor: float) -> Params:
        scaled = with_updates_times(params, factor)
        return scaled | (fair_control(lay_over(params, scaled)) if has_control else {})

    def time(factor: float) -> Estimate:
        config, graph = _recipe(params, overrides(factor))
        return estimate(config, graph, graph.stages)

    low, high = _LEAST_FACTOR, _MOST_FACTOR
    if (least := time(low)).seconds > hours * 3600:
        raise UserError(f"--hours: this text needs at least {least} on this machine; give more")
    for _ in range(_HALVINGS):
        middle = math.sqrt(low * high)
        if time(middle).seconds <= hours * 3600:
            low = middle
        else:
            high = middle
    return overrides(low)


def fair_control(params: Params) -> Params:
    """As overrides. The controls share the time of the training and decoding that `final` needs.

    They have no patience, which would stop them before their learning rate has decayed.
    """
    config, graph = _recipe(params, {"control.enabled": False})
    directions = config.data.primary_directions
    needed = graph.needed_for(map(final_stage, directions))
    costly = [name for name in needed if graph.stages[name].job.kind.role is not Role.DATA]
    share = sum(stage_seconds(config, graph, costly).values()) / len(directions)

    config, graph = _recipe(params, {"control.enabled": True})
    (now,) = stage_seconds(config, graph, [f"control-{next(iter(directions))}"]).values()
    training = config.control_training
    budget = budget_of(training.model_dump(), rounded(training.updates * share / now, up=True))
    return {"control.enabled": True, "control.training": {**budget, "patience": None}}


def _recipe(params: Params, overrides: Params) -> tuple[Config, Graph]:
    config = parse_config(lay_over(params, overrides))
    return config, build_graph(config)
