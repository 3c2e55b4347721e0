"""Lets one pod at a time write a project's runs and versions: MLflow has no unique tags.

Each holder creates the next numbered file, and writes to no other. So one that was taken for dead
cannot renew or release the lease of its successor.
"""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from teachback.errors import UserError
from teachback.kubeflow.remote.store import Remote

_RELEASED = b"released"
SECONDS_BETWEEN_RENEWALS = 5.0
SECONDS_UNTIL_ABANDONED = 30.0  # by the clock of whoever waits, so clocks need not agree


@contextmanager
def lease(remote: Remote, folder: str) -> Iterator[None]:
    own = _acquire(remote, folder)

    def renew() -> None:
        with suppress(UserError):
            remote.write(own, _token())

    try:
        with repeating(renew, SECONDS_BETWEEN_RENEWALS):
            yield
    finally:
        remote.write(own, _RELEASED)


# Work that goes on in the background while a block runs.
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


def _acquire(remote: Remote, folder: str) -> str:
    def numbers() -> list[int]:
        return sorted(int(each) for each in remote.find(folder) if each.isdigit())

    seen, since = None, time.monotonic()
    while True:
        last = max(numbers(), default=0)
        content = remote.read(f"{folder}/{last}") if last else _RELEASED
        if (last, content) != seen:
            seen, since = (last, content), time.monotonic()
        is_free = content == _RELEASED or time.monotonic() - since > SECONDS_UNTIL_ABANDONED
        if is_free and remote.create(own := f"{folder}/{last + 1}", _token()):
            *earlier, latest = numbers()
            if latest == last + 1:  # or else that number had been used, and cleared away
                remote.remove(f"{folder}/{each}" for each in earlier)
                return own
        time.sleep(0.5)


def _token() -> bytes:
    return secrets.token_hex(8).encode()
