"""Encoded sentences on disk, memory-mapped so that a corpus of any size costs no memory."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from teachback.corpus.vocabulary import Tokens


class TokenFile:
    """All tokens end to end in one file, and the offset of each sentence in another."""

    def __init__(self, stem: Path, vocabulary_size: int) -> None:
        self._tokens_path, self._offsets_path = _paths(stem)
        self._dtype = np.dtype(np.uint16 if vocabulary_size <= 1 << 16 else np.uint32)
        self._map()

    @classmethod
    def new(cls, stem: Path, vocabulary_size: int) -> Self:
        tokens, offsets = _paths(stem)
        tokens.write_bytes(b"")
        offsets.write_bytes(np.int64(0).tobytes())
        return cls(stem, vocabulary_size)

    def extend(self, sentences: Sequence[Tokens]) -> None:
        ends = len(self._tokens) + np.cumsum([len(tokens) for tokens in sentences], dtype=np.int64)
        with self._tokens_path.open("ab") as file:
            file.write(np.fromiter(chain.from_iterable(sentences), self._dtype).tobytes())
        with self._offsets_path.open("ab") as file:
            file.write(ends.tobytes())
        self._map()

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> Tokens:
        tokens: Tokens = self._tokens[self._offsets[index] : self._offsets[index + 1]].tolist()
        return tokens

    def lengths(self, indices: NDArray[np.int64]) -> NDArray[np.int64]:
        lengths: NDArray[np.int64] = self._offsets[indices + 1] - self._offsets[indices]
        return lengths

    def __getstate__(self) -> tuple[Path, Path, np.dtype]:
        """Another process maps the same files, and gets no copy of them."""
        return self._tokens_path, self._offsets_path, self._dtype

    def __setstate__(self, state: tuple[Path, Path, np.dtype]) -> None:
        self._tokens_path, self._offsets_path, self._dtype = state
        self._map()

    def _map(self) -> None:
        # asarray: the memmap subclass is several times slower to slice.
        self._offsets = np.asarray(np.memmap(self._offsets_path, np.int64, mode="r"))
        if self._offsets[-1]:
            self._tokens = np.asarray(np.memmap(self._tokens_path, self._dtype, mode="r"))
        else:
            self._tokens = np.empty(0, self._dtype)  # an empty file cannot be mapped


def _paths(stem: Path) -> tuple[Path, Path]:
    return stem.with_name(stem.name + ".tokens"), stem.with_name(stem.name + ".offsets")
