"""What MLflow loads for a registered model. Every stored version names this module.

A version holds only a DVC hash and where to look for it, so the weights are stored once.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Self

import numpy as np
from mlflow.exceptions import MlflowException
from pydantic import Field

from teachback.config.base import Settings
from teachback.config.languages import Direction
from teachback.config.models import Decoding, Runtime
from teachback.errors import UserError
from teachback.pipeline.dvc.objects import Objects, Store, stores_of
from teachback.translation.beam_search import at_nearest_precision
from teachback.translation.manifest import WEIGHTS
from teachback.translation.text.translator import TextTranslator, load_translator


class Storage(Settings):
    """Where a model's files may be."""

    workspaces: list[str]  # each has a cache, and may have credentials for the remotes
    remotes: list[dict[str, str]]

    @classmethod
    def of(cls, workspaces: Sequence[Path], remotes: Sequence[Store]) -> Self:
        shared = [store.shareable() for store in remotes]
        return cls(
            workspaces=list(map(str, workspaces)),
            remotes=[{"url": each.url, **each.options} for each in shared],
        )

    def with_those_of(self, other: Self) -> Self:
        return type(self)(
            workspaces=self.workspaces + [x for x in other.workspaces if x not in self.workspaces],
            remotes=self.remotes + [x for x in other.remotes if x not in self.remotes],
        )

    def objects(self) -> Objects:
        own = [Store(url)] if (url := os.environ.get("TEACHBACK_REMOTE")) else []
        folders = [x for x in map(Path, [".", *self.workspaces]) if os.access(x / ".dvc", os.R_OK)]
        stores = [
            *own,
            *(store for folder in folders for store in stores_of(folder)),
            *map(Store.of, self.remotes),
        ]
        return Objects(sorted(stores, key=lambda store: not store.is_local))


class Pointer(Settings, serialize_by_alias=True):
    """A version's `model_config`."""

    format: Literal[1] = 1
    md5: str
    decoding: Decoding
    direction: Direction | None = None  # that a `final` is for, though its model may know others
    storage: Storage = Field(alias="whereabouts")
    device: Literal["auto", "cpu", "cuda"] = "auto"

    def load(self, runtime: Runtime) -> TextTranslator:
        decoding = at_nearest_precision(self.decoding, self.decoding.precision, runtime)
        with TemporaryDirectory() as folder:  # a translator holds all that it needs in memory
            self.storage.objects().copy(self.md5, Path(folder), leave_out=[WEIGHTS])
            return load_translator(Path(folder), decoding, runtime)


class _Model:
    def __init__(self, translator: TextTranslator, direction: Direction | None) -> None:
        self._translator = translator
        only = translator.directions[0] if len(translator.directions) == 1 else None
        self._default = direction or only

    def predict(self, model_input: Any, params: Mapping[str, Any] | None = None) -> list[str]:
        """One translation for each line. MLflow has made the lines a table of one column."""
        directions = {str(each): each for each in self._translator.directions}
        name = (params or {}).get("direction") or str(self._default)
        if name not in directions:
            raise MlflowException.invalid_parameter_value(
                f"give params={{'direction': ...}} one of {', '.join(directions)}"
            )
        lines = np.asarray(model_input, dtype=object).ravel().tolist()
        return self._translator.translate([line or "" for line in lines], directions[name])


def _load_pyfunc(_: str, model_config: dict[str, Any]) -> _Model:
    if model_config.get("format") != 1:
        raise UserError("a later teachback registered this model; upgrade this one")
    pointer = Pointer.model_validate(model_config)
    return _Model(pointer.load(Runtime(device=pointer.device)), pointer.direction)
