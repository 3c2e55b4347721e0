"""Works on a stream's batches in parallel, keeping their order and holding only a few at once."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import Any, Generic, TypeVar

A = TypeVar("A")
B = TypeVar("B")

ROWS_AT_ONCE = 2000
_BATCHES_BEFORE_HELP = 25  # of that size; starting processes takes about as long
_MOST_PROCESSES = 8  # more would wait for the one that reads
_work: Callable[[Any], Any]


def map_in_order(
    executor: Executor, work: Callable[[A], B], batches: Iterable[A], ahead: int
) -> Iterator[B]:
    """Executor.map would read the whole stream first."""
    pending: deque[Future[B]] = deque()
    for batch in batches:
        pending.append(executor.submit(work, batch))
        if len(pending) > ahead:
            yield pending.popleft().result()
    yield from (future.result() for future in pending)


class InProcesses(Generic[A, B]):
    """Maps batches to results. A short stream is done here, before any process would have started.

    Each process calls `make_work` once, so it is that which must pickle.
    """

    def __init__(self, make_work: Callable[[], Callable[[A], B]], processes: int) -> None:
        self._make_work, self._work = make_work, make_work()
        self._processes = min(processes, _MOST_PROCESSES)

    def __call__(self, batches: Iterable[A]) -> Iterator[B]:
        batches, processes = iter(batches), self._processes
        yield from map(self._work, islice(batches, _BATCHES_BEFORE_HELP if processes > 1 else None))
        if first := list(islice(batches, 1)):
            context = multiprocessing.get_context("spawn")
            with ProcessPoolExecutor(processes, context, _start, (self._make_work,)) as pool:
                yield from map_in_order(pool, _do_work, chain(first, batches), ahead=2 * processes)


def _start(make_work: Callable[[], Callable[[Any], Any]]) -> None:
    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops the pool
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _work = make_work()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _do_work(batch: Any) -> Any:
    return _work(batch)
