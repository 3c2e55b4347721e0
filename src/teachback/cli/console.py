"""Shows events on stderr: bars on a terminal, and a plain line now and then elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from teachback.events import Advance

SECONDS_BETWEEN_LINES = 30


class Console:
    def __init__(
        self, label: str = "", clock: Callable[[], float] = time.monotonic, bars: bool = True
    ) -> None:
        """Stages that run at once cannot share a terminal's last line, so they have no `bars`."""
        self._label, self._has_bars = label, bars
        self._clock = clock
        self._status = ""
        self._bar: Any = None

    def note(self, message: str) -> None:
        line = f"{self._label}: {message}" if self._label else message
        if self._bar is None:
            print(f"{line}\n", end="", file=sys.stderr, flush=True)  # in one piece
        else:
            self._bar.write(line, file=sys.stderr)

    def warn(self, message: str) -> None:
        self.note(f"warning: {message}")

    def measure(self, update: int, values: Mapping[str, float]) -> None:
        self._status = f"dev loss {values['dev_loss']:.3f}"
        if self._bar is not None:
            self._bar.set_postfix_str(self._status)

    @contextmanager
    def progress(self, total: int, unit: str) -> Iterator[Advance]:
        if not (self._has_bars and sys.stderr.isatty()):
            yield self._plain_lines(total, unit)
            return
        from tqdm import tqdm

        self._bar = tqdm(
            desc=self._label, total=total or None, unit=f" {unit}", leave=False, dynamic_ncols=True
        )
        try:
            yield self._bar.update
        finally:
            self._bar.close()
            self._bar = None

    def _plain_lines(self, total: int, unit: str) -> Advance:
        started = last_line = self._clock()
        done = 0

        def advance(amount: int) -> None:
            nonlocal done, last_line
            done += amount
            if done and (now := self._clock()) - last_line >= SECONDS_BETWEEN_LINES:
                last_line = now
                left = timedelta(seconds=round((now - started) * (total - done) / done))
                amounts = (
                    f"{done:,} of {total:,} {unit}, {left} left" if total else f"{done:,} {unit}"
                )
                self.note(", ".join(filter(None, [amounts, self._status])))

        return advance
