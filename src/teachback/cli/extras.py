"""Commands whose libraries are an extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from teachback.errors import UserError


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"{error.name} is not installed; install teachback with its [{extra}] extra"
        ) from None
