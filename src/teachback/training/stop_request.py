"""Lets training save before it obeys SIGTERM or Ctrl-C."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def on_stop_request(react: Callable[[], object]) -> Iterator[None]:
    """A second Ctrl-C does not wait. A second SIGTERM does: supervisors often send several."""

    def handle(number: int, _: object) -> None:
        if number == signal.SIGINT:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        react()

    is_main = threading.current_thread() is threading.main_thread()  # no other gets signals
    numbers = (signal.SIGTERM, signal.SIGINT) if is_main else ()
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
