"""Work that goes on in the background while a block runs."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def repeating(work: Callable[[], None], every_seconds: float) -> Iterator[None]:
    """The block's end waits for any call that has begun."""

    def repeat() -> None:
        while not ended.wait(every_seconds):
            work()

    ended = threading.Event()
    (thread := threading.Thread(target=repeat, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
