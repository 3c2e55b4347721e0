"""How much of a whole run's work is done, and how long the rest will take at the pace so far."""

import time
from collections.abc import Callable, Mapping

from teachback.pipeline.execution.runner import share_done
from teachback.pipeline.execution.scheduler import SECONDS_BETWEEN_LINES
from teachback.planning.estimate import Estimate, finishing_time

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
        self._trusted = _TRUST * sum(seconds.values())
        self._done = self._taken = 0.0  # of the stages that have ended: estimated, and real
        self._last_line = clock()

    def start(self, name: str) -> None:
        self._started[name] = self._clock()

    def end(self, name: str) -> None:
        """Also of a stage that turned out to need no running."""
        expected = self._left.pop(name, None)
        if name in self._started and expected is not None:
            self._done += expected
            self._taken += self._clock() - self._started[name]

    def line(self) -> str | None:
        """None if the last was too recent, or the run is over."""
        now = self._clock()
        if now - self._last_line < SECONDS_BETWEEN_LINES or not self._left:
            return None
        self._last_line = now
        shares = {x: share for x in self._left if x in self._started and (share := share_done(x))}
        elapsed = {name: now - self._started[name] for name in shares}
        done = self._done + sum(self._left[name] * shares[name] for name in shares)
        pace = (self._trusted + self._taken + sum(elapsed.values())) / (self._trusted + done)
        seconds = {name: pace * expected for name, expected in self._left.items()}
        seconds |= {name: elapsed[name] * (1 / shares[name] - 1) for name in shares}
        parents = {name: self._parents[name] & seconds.keys() for name in seconds}
        left = Estimate(finishing_time(seconds, parents, self._at_once), [])
        return (
            f"The run is {done / (self._done + sum(self._left.values())):.0%} done, "
            f"with about {left} left. Stages to go: {len(seconds)}."
        )
