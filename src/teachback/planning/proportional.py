"""For a profile whose recipe is fixed, such as the paper's: every budget grows or shrinks alike."""

from teachback.planning.rule import Rule
from teachback.planning.sizes import Params


class Proportional(Rule):
    def settings(self, tokens: float) -> Params:
        if tokens == self.enough_tokens:
            return {}
        factor = tokens / self.enough_tokens
        return {
            f"{key}.training": self.training(self.profile.trained_steps[key], own * factor)
            for key, own in self._own_tokens.items()
        }

    @property
    def enough_tokens(self) -> float:
        return sum(self._own_tokens.values())

    @property
    def _own_tokens(self) -> dict[str, int]:
        steps = self.profile.trained_steps
        trainings = {key: self.profile.training_of(step) for key, step in steps.items()}
        return {key: each.updates * each.batch_tokens for key, each in trainings.items()}
