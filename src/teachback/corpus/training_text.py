"""Hashes of the sentences that a model was trained on.

They stay with it in DVC and the registry. No export has them: a guess can be tested against them.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from teachback.corpus.folder import OUTPUT, column_file, read_lines
from teachback.corpus.normalisation import matching_key
from teachback.errors import UserError

TRAINING_TEXT = "training-text.safetensors"  # in a model's folder

_FORMAT = 1


@dataclass(frozen=True)
class TrainingText:
    hashes: NDArray[np.uint64]  # of matching keys; sorted
    is_complete: bool  # not if the model, or one that it started from, came without any

    @classmethod
    def of(cls, model: Path) -> "TrainingText":
        if not (path := model / TRAINING_TEXT).is_file():
            return cls(_hashes([]), is_complete=False)
        try:
            stored = load_file(path)
            if stored["format"][0] > _FORMAT:
                raise UserError(f"a later teachback wrote {path}; upgrade this one")
            return cls(stored["hashes"], bool(stored["is_complete"][0]))
        except (SafetensorError, KeyError):
            raise UserError(f"{path} is damaged; copy that model again") from None

    def among(self, keys: Iterable[str]) -> set[str]:
        """Those of the matching keys that the model has seen."""
        if not (asked := list(keys)) or not len(self.hashes):
            return set()
        wanted = _hashes(asked)
        is_seen = self.hashes.take(self.hashes.searchsorted(wanted), mode="clip") == wanted
        return {key for key, seen in zip(asked, is_seen, strict=True) if seen}


def record_training_text(model: Path, corpora: Sequence[Path], parents: Sequence[Path]) -> None:
    """It inherits what its parents have seen. Machine translations are not counted."""
    files = (x for each in corpora for x in each.glob("*.txt") if x != column_file(each, OUTPUT))
    own = [_hashes(filter(None, map(matching_key, read_lines(file)))) for file in files]
    inherited = list(map(TrainingText.of, parents))
    stored = {
        "format": np.array([_FORMAT], np.int64),
        "hashes": np.unique(np.concatenate([*own, *(each.hashes for each in inherited)])),
        "is_complete": np.array([all(each.is_complete for each in inherited)]),
    }
    (model / TRAINING_TEXT).write_bytes(save(stored))


def _hashes(keys: Iterable[str]) -> NDArray[np.uint64]:
    digests = (hashlib.blake2s(key.encode(), digest_size=8).digest() for key in keys)
    return np.fromiter(map(int.from_bytes, digests), np.uint64)
