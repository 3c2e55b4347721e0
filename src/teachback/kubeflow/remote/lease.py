"""Lets one pod at a time write a project's runs and versions: MLflow has no unique tags."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from teachback.errors import UserError
from teachback.kubeflow.remote.repeating import repeating
from teachback.kubeflow.remote.store import Remote

_SECONDS_BETWEEN_RENEWALS = 5
SECONDS_UNTIL_ABANDONED = 30.0  # by the clock of whoever waits, so clocks need not agree


@contextmanager
def lease(remote: Remote, path: str) -> Iterator[None]:
    seen, since = None, time.monotonic()
    while not remote.create(path, _token()):
        if (now := remote.read(path)) != seen:
            seen, since = now, time.monotonic()
        elif time.monotonic() - since > SECONDS_UNTIL_ABANDONED:
            remote.remove([path])
        time.sleep(0.5)

    def renew() -> None:
        with suppress(UserError):
            remote.write(path, _token())

    try:
        with repeating(renew, _SECONDS_BETWEEN_RENEWALS):
            yield
    finally:
        remote.remove([path])


def _token() -> bytes:
    return secrets.token_hex(8).encode()
