"""Finds repeated rows in 8 bytes a row, where a set would take ten times that."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from teachback.corpus.folder import Row


class SeenRows:
    """Compares whole rows: one source with two translations is two rows."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []  # each sorted, and under half the one before

    def add(self, rows: Sequence[Row]) -> list[bool]:
        """Whether each is new."""
        digests = [hashlib.blake2s("\n".join(row).encode(), digest_size=8).digest() for row in rows]
        hashes, firsts = np.unique(np.frombuffer(b"".join(digests), np.uint64), return_index=True)
        for run in self._runs:
            is_unseen = run.take(run.searchsorted(hashes), mode="clip") != hashes
            hashes, firsts = hashes[is_unseen], firsts[is_unseen]
        if len(hashes):
            self._remember(hashes)
        is_new = np.zeros(len(rows), bool)
        is_new[firsts] = True
        return list(is_new.tolist())

    def _remember(self, run: NDArray[np.uint64]) -> None:
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = np.concatenate([self._runs.pop(), run])
            run.sort(kind="stable")  # which merges two sorted halves in linear time
        self._runs.append(run)
