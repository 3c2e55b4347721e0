"""How much of its work a running stage has done, as it tells the process that started it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from teachback.events import Advance, Events, Transcript
from teachback.pipeline import layout


class StageEvents(Transcript):
    def __init__(self, stage: str, listener: Events) -> None:
        super().__init__(listener)
        self.file = _file(stage)

    @contextmanager
    def progress(self, total: int, unit: str) -> Iterator[Advance]:
        done = 0

        def advance(amount: int) -> None:
            nonlocal done
            show(amount)
            if total and 100 * (done + amount) // total > 100 * done // total:
                self.file.write_text(str((done + amount) / total), encoding="utf-8")
            done += amount

        with super().progress(total, unit) as show:
            yield advance


def share_done(stage: str) -> float:
    with suppress(OSError, ValueError):  # it has said nothing yet, or is saying it now
        return min(1, float(_file(stage).read_bytes()))
    return 0


def _file(stage: str) -> Path:
    return layout.SCRATCH / f"{stage}.done"
