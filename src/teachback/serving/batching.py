"""Translates together the lines of requests that wait at the same time."""

import asyncio
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from teachback.api import Translator
from teachback.config.languages import Direction
from teachback.corpus.sampling import batched
from teachback.translation.text.translator import Translation

_LINES_OF_A_TURN = 64  # a long request queues again after these, so that short ones get through
_LINES_OF_A_BATCH = 256


@dataclass(frozen=True, eq=False)
class _Turn:
    lines: list[str]
    settings: tuple[Direction, int]  # only turns with the same can share a batch
    result: asyncio.Future[list[Translation]]


class Batcher:
    """No request waits for company: a batch is what arrived while the last was being decoded."""

    def __init__(self, translator: Translator, batches_at_once: int) -> None:
        self._translator, self._free = translator, batches_at_once
        self._waiting: deque[_Turn] = deque()

    async def review(
        self, lines: Sequence[str], direction: Direction, n_best: int
    ) -> list[Translation]:
        loop, found = asyncio.get_running_loop(), []
        for some in batched(lines, _LINES_OF_A_TURN):
            self._waiting.append(turn := _Turn(some, (direction, n_best), loop.create_future()))
            loop.call_soon(self._start_batch)  # after the other requests that have just been read
            found += await turn.result
        return found

    def _start_batch(self) -> None:
        if not (self._free and (turns := self._take_turns())):
            return
        self._free -= 1
        direction, n_best = turns[0].settings
        review = partial(
            self._translator.review,
            [line for turn in turns for line in turn.lines],
            source=direction.source,
            target=direction.target,
            n_best=n_best,
        )
        batch = asyncio.get_running_loop().run_in_executor(None, review)
        batch.add_done_callback(partial(self._finish, turns))
        self._start_batch()

    def _take_turns(self) -> list[_Turn]:
        taken: list[_Turn] = []
        left, count = deque[_Turn](), 0
        for turn in (each for each in self._waiting if not each.result.cancelled()):
            if not taken or (turn.settings == taken[0].settings and count < _LINES_OF_A_BATCH):
                taken.append(turn)
                count += len(turn.lines)
            else:
                left.append(turn)
        self._waiting = left
        return taken

    def _finish(self, turns: list[_Turn], batch: asyncio.Future[list[Translation]]) -> None:
        self._free += 1
        start = 0
        for turn in turns:
            end = start + len(turn.lines)
            if not turn.result.cancelled():  # as it is when its client has gone
                if error := batch.exception():
                    turn.result.set_exception(error)
                else:
                    turn.result.set_result(batch.result()[start:end])
            start = end
        self._start_batch()
