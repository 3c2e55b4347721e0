"""Reads a PyTorch pickle without running what it asks for: only tensors and plain values are built.

`weights_only` would refuse most fairseq checkpoints, which also hold its meters and settings.
"""

import pickle
import re
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from teachback.errors import UserError

_BUILT = re.compile(
    r"argparse\.Namespace|collections\.OrderedDict"
    r"|torch\._utils\._rebuild_(tensor_v2|parameter)|torch\.\w+Storage"
)


class _Ignored(dict[Any, Any]):
    """Stands in for every other class or function."""

    def __init__(self, *_: object, **__: object) -> None: ...

    def __setstate__(self, _: object) -> None: ...

    def append(self, _: object) -> None: ...

    def extend(self, _: object) -> None: ...


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return (
            super().find_class(module, name) if _BUILT.fullmatch(f"{module}.{name}") else _Ignored
        )


def unpickle(path: Path) -> Any:
    careful = ModuleType("careful_pickle")
    vars(careful).update(
        Unpickler=_Unpickler, load=lambda file, **options: _Unpickler(file, **options).load()
    )
    with path.open("rb") as file:
        try:
            return torch.load(file, "cpu", careful, weights_only=False)
        except MemoryError:
            raise
        except Exception:  # a damaged pickle can raise anything
            raise UserError(f"{path} is not a PyTorch checkpoint, or is cut short") from None
