"""Works on a stream's batches in parallel, keeping their order and holding only a few at once."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

A = TypeVar("A")
B = TypeVar("B")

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


def map_in_processes(
    make_work: Callable[[], Callable[[A], B]], batches: Iterable[A], processes: int
) -> Iterator[B]:
    """Each process calls `make_work` once, so it is that which must pickle."""
    batches = iter(batches)
    if not (first := list(islice(batches, 1))):
        return
    processes, context = min(processes, _MOST_PROCESSES), multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(processes, context, _start, (make_work,)) as pool:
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
