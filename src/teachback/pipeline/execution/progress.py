"""How far a whole run has come, and how long the rest will take at the pace so far."""

import time
from collections.abc import Callable, Mapping

from teachback.pipeline.workspace.estimate import Estimate, finishing_time

SECONDS_BETWEEN_LINES = 60
# The estimates count as if they had held for this share of the work. The first stages prepare
# text, and their pace says little about training's.
_TRUST = 0.1


class RunProgress:
    def __init__(
        self,
        seconds: Mapping[str, float],
        parents: Mapping[str, set[str]],
        at_once: int,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`seconds` has the estimate for each stage that may run, parents first."""
        self._left, self._parents = dict(seconds), parents
        self._at_once, self._clock = at_once, clock
        self._started: dict[str, float] = {}
        self._expected = self._taken = _TRUST * sum(seconds.values())  # and each stage that ends
        self._began = self._last_line = clock()

    def start(self, name: str) -> None:
        self._started[name] = self._clock()

    def end(self, name: str) -> None:
        """Also of a stage that turned out to need no running."""
        expected = self._left.pop(name, None)
        if name in self._started and expected is not None:
            self._expected += expected
            self._taken += self._clock() - self._started[name]

    def line(self) -> str | None:
        """None if the last was too recent, or the run is over."""
        now = self._clock()
        if now - self._last_line < SECONDS_BETWEEN_LINES or not self._left:
            return None
        self._last_line = now
        pace = self._taken / self._expected
        seconds = {
            name: max(0, pace * expected - (now - self._started.get(name, now)))
            for name, expected in self._left.items()
        }
        parents = {name: self._parents[name] & seconds.keys() for name in seconds}
        left, elapsed = finishing_time(seconds, parents, self._at_once), now - self._began
        return (
            f"The run is {elapsed / (elapsed + left):.0%} done, with about {Estimate(left, [])} "
            f"left. Stages to go: {len(seconds)}."
        )
