"""Chooses a rule's budget and teacher for the time that the user has, by `plan`'s own estimate."""

import math
from dataclasses import dataclass, replace

from teachback.config.overrides import lay_over
from teachback.config.params import parse_config
from teachback.config.schema import Config
from teachback.errors import UserError
from teachback.pipeline.graph import Graph, final_stage
from teachback.pipeline.recipe.recipe import build_graph
from teachback.planning.estimate import Estimate, estimate, stage_seconds
from teachback.planning.rule import Rule, on_bitext, widened
from teachback.planning.sizes import Params, differences, is_justified, models_from, rounded
from teachback.stages.job import Role

_FEWEST_UPDATES = 100
_HALVINGS = 10  # of the logarithm of the budget's range, which leaves about 1%


@dataclass(frozen=True)
class Fitting:
    """One rule, laid over a profile's values. A control counts in the hours."""

    params: Params
    rule: Rule
    has_control: bool

    def best(self, hours: float | None, fills_hours: bool) -> tuple["Fitting", float]:
        """The largest teacher that can be trained for long enough, and its budget in tokens."""
        most = self.rule.most_tokens if fills_hours else self.rule.enough_tokens
        if not (tokens := self._budget(most, hours, is_exact=fills_hours)):
            if fills_hours:
                least = self._time(self._least_tokens)
                raise UserError(f"--hours: this text needs at least {least} on this machine")
            tokens = self._least_tokens
        best = self, tokens
        for rule in self.rule.larger():
            if not _is_justified(rule, best[1]):  # and it would get fewer tokens
                break
            larger = replace(self, rule=rule)
            tokens = larger._budget(most, hours, is_exact=fills_hours)
            if not _is_justified(rule, tokens):
                break
            best = larger, tokens
        return best

    def settings(self, tokens: float) -> Params:
        settings = self.rule.settings(tokens)
        return settings | (self._control(settings) if self.has_control else {})

    @property
    def _least_tokens(self) -> float:
        return _FEWEST_UPDATES * self.rule.profile.training.batch_tokens

    def _budget(self, most: float, hours: float | None, is_exact: bool) -> float:
        """0 if even the least does not fit. This machine is timed only if it could matter."""
        if hours is None:
            return most
        low, high, seconds = self._least_tokens, most, hours * 3600
        if not is_exact and not self.has_control and self._time(most, False).seconds < seconds / 2:
            return most
        if self._time(high).seconds <= seconds:
            return high
        if self._time(low).seconds > seconds:
            return 0
        for _ in range(_HALVINGS):
            middle = math.sqrt(low * high)
            low, high = (middle, high) if self._time(middle).seconds <= seconds else (low, middle)
        return low

    def _time(self, tokens: float, may_measure: bool = True) -> Estimate:
        config, graph = self._recipe(self.settings(tokens))
        return estimate(config, graph, graph.stages, may_measure)

    def _control(self, settings: Params) -> Params:
        """The controls share the time of the training and decoding that `final` needs.

        They have no patience, which would stop them before their learning rate has decayed.
        """
        config, graph = self._recipe(settings | {"control.enabled": False})
        directions, text = config.data.primary_directions, self.rule.text
        needed = graph.needed_for(map(final_stage, directions))
        costly = [name for name in needed if graph.stages[name].job.kind.role is not Role.DATA]
        share = sum(stage_seconds(config, graph, costly).values()) / len(directions)

        chosen: Params = {}
        for model in models_from(smallest := config.baseline.model):
            if chosen and not is_justified(model, math.inf, text.one_side):
                break
            own = {"control.enabled": True, "control.model": differences(model, smallest)}
            config, graph = self._recipe(settings | own)
            (now,) = stage_seconds(config, graph, [f"control-{next(iter(directions))}"]).values()
            training = config.control_training
            updates = rounded(training.updates * share / now, up=True)
            if chosen and not is_justified(model, updates * training.batch_tokens, text.one_side):
                break
            budget = on_bitext(widened(training, smallest, model), updates, model, text)
            chosen = own | {"control.training": budget | {"patience": None}}
        return chosen

    def _recipe(self, overrides: Params) -> tuple[Config, Graph]:
        config = parse_config(lay_over(self.params, overrides))
        return config, build_graph(config)


def _is_justified(rule: Rule, tokens: float) -> bool:
    return is_justified(rule.teacher, tokens, rule.text_in_use(tokens))
