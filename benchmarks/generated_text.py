"""Any amount of text that is like a real corpus.

Each line is the start of one sentence and the end of another, so lines keep their length and
words, and nearly all are distinct.
"""

import random
from collections.abc import Iterator

from teachback.corpus.folder import Row


def spliced(rows: list[Row], count: int) -> Iterator[Row]:
    rng = random.Random(1)
    halves = [[_halves(text) for text in row] for row in rows]
    for _ in range(count):
        starts, ends = rng.choices(halves, k=2)
        yield tuple(f"{a[0]} {b[1]}".strip() for a, b in zip(starts, ends, strict=True))


def _halves(text: str) -> tuple[str, str]:
    words = text.split()
    return " ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])
