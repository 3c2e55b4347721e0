"""Seeded samples of a stream of lines, and the shards of such a sample."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from teachback.corpus.folder import count_rows, read_column

T = TypeVar("T")


def sample(items: Iterable[T], total: int, limit: int | None, seed: int) -> Iterator[T]:
    """`limit` of the `total` items, in order, each as likely as any other.

    The positions depend on the numbers alone, so samples of aligned files stay aligned.
    """
    wanted = sample_size(total, limit)
    rng = random.Random(seed)
    for seen, item in enumerate(items):
        if rng.random() * (total - seen) < wanted:
            wanted -= 1
            yield item


def sample_size(total: int, limit: int | None) -> int:
    return total if limit is None else min(total, limit)


def shard_range(total: int, shard: int, shards: int) -> range:
    """Contiguous, so that the shards in order are the whole."""
    return range(total * shard // shards, total * (shard + 1) // shards)


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def sample_languages(
    folders: Mapping[str, Sequence[Path]], lines_per_language: int, seed: int
) -> Iterator[tuple[str, str]]:
    """(language, line), up to the same number of lines from each language's folders."""
    for language, own in folders.items():
        total = sum(count_rows(folder, language) for folder in own)
        lines = chain.from_iterable(read_column(folder, language) for folder in own)
        for line in sample(lines, total, lines_per_language, seed):
            yield language, line
