"""Translates together the lines of requests that wait at the same time."""

import asyncio
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from teachback.api import Translator
from teachback.config.languages import Direction
from teachback.translation.text.sentences import between_breaks, split_sentences
from teachback.translation.text.spans import mask, unmask
from teachback.translation.text.translator import Alternative, Translation

# In characters. A long request queues again after a turn, so that short ones get through.
_TURN, _BATCH = 4000, 16_000
_WORDS_OF_A_TURN = re.compile(rf"(?s).{{1,{_TURN}}}(?: |\Z)|.{{{_TURN}}}")


class _Settings(NamedTuple):
    """Only turns with the same can share a batch, so one request's corrections reach no other."""

    translator: Translator
    direction: Direction
    n_best: int = 1
    near_matches: bool = False


@dataclass(frozen=True, eq=False)
class _Turn:
    lines: list[str]
    settings: _Settings
    result: asyncio.Future[list[Translation]]


class Batcher:
    """No request waits for company: a batch is what arrived while the last was being decoded."""

    def __init__(self, translator: Translator, batches_at_once: int) -> None:
        self._translator, self._free = translator, batches_at_once
        self._waiting: deque[_Turn] = deque()

    async def review(
        self, lines: Sequence[str], direction: Direction, n_best: int
    ) -> list[Translation]:
        parts = [_parts(line, direction.source) for line in lines]
        settings = _Settings(self._translator, direction, n_best)
        remaining = iter(await self._reviewed((x for own in parts for x in own), settings))
        return [
            _joined(line, own, [next(remaining) for _ in own])
            for line, own in zip(lines, parts, strict=True)
        ]

    async def review_document(
        self, lines: Sequence[str], direction: Direction, translator: Translator
    ) -> list[Translation]:
        """Its lines stay whole, because a correction is found by its whole source."""
        return await self._reviewed(lines, _Settings(translator, direction, near_matches=True))

    async def _reviewed(self, lines: Iterable[str], settings: _Settings) -> list[Translation]:
        loop, found = asyncio.get_running_loop(), []
        for some in _in_turns(lines):
            self._waiting.append(turn := _Turn(some, settings, loop.create_future()))
            loop.call_soon(self._start_batch)  # after the other requests that have just been read
            found += await turn.result
        return found

    def _start_batch(self) -> None:
        if not (self._free and (turns := self._take_turns())):
            return
        self._free -= 1
        translator, direction, n_best, near_matches = turns[0].settings
        review = partial(
            translator.review,
            [line for turn in turns for line in turn.lines],
            source=direction.source,
            target=direction.target,
            n_best=n_best,
            near_matches=near_matches,
        )
        batch = asyncio.get_running_loop().run_in_executor(None, review)
        batch.add_done_callback(partial(self._finish, turns))
        self._start_batch()

    def _take_turns(self) -> list[_Turn]:
        taken: list[_Turn] = []
        left, count = deque[_Turn](), 0
        for turn in (each for each in self._waiting if not each.result.cancelled()):
            if not taken or (turn.settings == taken[0].settings and count < _BATCH):
                taken.append(turn)
                count += sum(map(len, turn.lines))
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


def _in_turns(texts: Iterable[str]) -> Iterator[list[str]]:
    turn, size = list[str](), 0
    for text in texts:
        if turn and size + len(text) > _TURN:
            yield turn
            turn, size = [], 0
        turn.append(text)
        size += len(text)
    if turn:
        yield turn


def _parts(line: str, language: str) -> list[str]:
    """A line that is longer than a turn is cut where the translator would end a sentence."""
    if len(line) <= _TURN:
        return [line]
    masked = mask(line, lambda _: True)
    spans = iter(masked.spans)
    sentences = (x for each in between_breaks(masked.text) for x in split_sentences(each, language))
    texts = (unmask(x, spans) for each in sentences for x in _WORDS_OF_A_TURN.findall(each))
    return list(map("".join, _in_turns(texts))) or [line]


def _joined(line: str, parts: list[str], found: list[Translation]) -> Translation:
    if len(found) == 1:
        return found[0]
    n_best = []
    for rank in range(max(len(each.n_best) for each in found)):
        chosen = [each.n_best[min(rank, len(each.n_best) - 1)] for each in found]
        texts = (_spaced(x.text, part) for x, part in zip(chosen, parts, strict=True))
        n_best.append(Alternative("".join(texts).strip(), min(x.confidence for x in chosen)))
    flags = tuple(sorted({flag for each in found for flag in each.flags}))
    least_sure = min(found, key=lambda each: each.confidence)
    whole = replace(least_sure, source=line, is_approved=all(each.is_approved for each in found))
    return replace(whole, text=n_best[0].text, flags=flags, n_best=tuple(n_best))


def _spaced(translation: str, source: str) -> str:
    """With the spaces and tabs around its source. After a Chinese sentence there are none."""
    before, after = source[: -len(source.lstrip())], source[len(source.rstrip()) :]
    gains_a_space = source.endswith(tuple("。！？")) and translation.endswith(tuple(".!?"))
    return before + translation + (" " if gains_a_space else after)
