"""The errors that are shown without a traceback."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

_LESS_MEMORY = (
    "lower runtime.micro_batch_tokens for training, or runtime.decode_batch_tokens for decoding"
)
_CONTINUES = "The next run continues from what was last saved"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# As PyTorch, CUDA, cuBLAS and C++ put it.
_NO_MEMORY = re.compile(r"out of memory|can't allocate memory|ALLOC_FAILED|bad_alloc|MemoryError")


class UserError(Exception):
    """Something the user can mend. The message names the file or key, the cause and the remedy."""


class FileError(UserError):
    """Its remedy is a key of params.yaml. A command that has a flag instead uses the `finding`."""

    def __init__(self, finding: str, remedy: str = "") -> None:
        super().__init__(finding + remedy)
        self.finding = finding


class Stopped(UserError):
    """The stage was asked to stop. Nothing went wrong, and the next run continues it."""


def killed(name: str) -> UserError:
    return UserError(
        f"{name} was killed. If that was for want of memory, {_LESS_MEMORY}. {_CONTINUES}"
    )


def exhaustion(report: str) -> UserError | None:
    """The error to show, if a library's report is of a full disk or of exhausted memory."""
    for reason in map(os.strerror, _NO_ROOM):
        if reason in report:
            return UserError(f"{reason}; make room on the disk. {_CONTINUES}")
    if _NO_MEMORY.search(report):
        return UserError(f"memory ran out; {_LESS_MEMORY}. {_CONTINUES}")
    return None


@contextmanager
def exhaustion_explained() -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        if explained := exhaustion(f"{type(error).__name__}: {error}"):
            raise explained from error
        raise


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"{error.name} is not installed; install teachback with its [{extra}] extra"
        ) from None
