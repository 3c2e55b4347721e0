"""cuBLAS, which CTranslate2 needs on a GPU and neither ships nor looks for among pip's packages.

Its wheels ask the system's loader for cuBLAS 12 by name, at the first matrix product. PyTorch's
CUDA 13 builds install only cuBLAS 13, and its CUDA 12 builds put theirs where the loader does not
look.
"""

import ctypes
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from teachback.errors import UserError

_IN_SITE_PACKAGES = "nvidia/cublas/lib/libcublas.so.12"
_NOT_FOUND = re.compile(r"libcublas\.so\.(\d+) is not found")


def load_installed_cublas() -> None:
    """Once a library is in the process, the loader finds it by name."""
    for folder in sys.path:
        with suppress(OSError):  # the system may have its own
            ctypes.CDLL(str(Path(folder, _IN_SITE_PACKAGES)))
            return


@contextmanager
def missing_cublas_explained() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not (missing := _NOT_FOUND.search(str(error))):
            raise
        remedy = (
            "run `pip install nvidia-cublas-cu12`"
            if missing[1] == "12"
            else "add its folder to LD_LIBRARY_PATH"
        )
        raise UserError(
            f"CTranslate2 needs cuBLAS {missing[1]} to decode on a GPU, whichever CUDA PyTorch "
            f"has, and cannot load it; {remedy}, or set runtime.device to cpu"
        ) from None
