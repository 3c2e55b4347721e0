"""Draws each update's examples. Their order depends on the seed and the update alone."""

from collections.abc import Iterator, Mapping
from itertools import count, islice

import numpy as np

from teachback.training.data.examples import Example
from teachback.training.data.mixture import Mixture
from teachback.training.optim.schedules import progress_at

_DRAWS_AT_ONCE = 128
_INDICES_AT_ONCE = 1024
_FEISTEL_ROUNDS = 6
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


class Sampler:
    """Each stream is read in shuffled epochs, so no example repeats before all are seen."""

    def __init__(
        self,
        mixture: Mixture,
        batch_tokens: int,
        updates: int,
        seed: int,
        drawn: Mapping[str, int] | None = None,
    ) -> None:
        """To continue, pass an earlier sampler's `drawn`."""
        self._mixture = mixture
        self._streams = mixture.streams
        self._batch_tokens = batch_tokens
        self._updates = updates
        self._seed = seed
        self.drawn = {stream.name: (drawn or {}).get(stream.name, 0) for stream in self._streams}
        self._orders = [
            _shuffled_epochs(len(stream), (seed, number), skipped=self.drawn[stream.name])
            for number, stream in enumerate(self._streams)
        ]

    def batch(self, update: int) -> list[Example]:
        """Ends with the example that fills the budget: leaving it out would favour short ones."""
        rng = np.random.default_rng((self._seed, update))
        progress = progress_at(update, self._updates)
        probabilities = self._mixture.probabilities(progress)
        examples, tokens = [], 0
        while True:
            for number in rng.choice(len(self._streams), _DRAWS_AT_ONCE, p=probabilities).tolist():
                stream = self._streams[number]
                examples.append(stream.example(next(self._orders[number]), rng, progress))
                self.drawn[stream.name] += 1
                tokens += examples[-1].size
                if tokens >= self._batch_tokens:
                    return examples


def _shuffled_epochs(size: int, key: tuple[int, ...], skipped: int) -> Iterator[int]:
    first, position = divmod(skipped, size)
    yield from islice(permutation(size, (*key, first)), position, None)
    for epoch in count(first + 1):
        yield from permutation(size, (*key, epoch))


def permutation(size: int, key: tuple[int, ...]) -> Iterator[int]:
    """range(size), shuffled in constant memory by a Feistel network over the next power of four."""
    half_bits = max(1, ((size - 1).bit_length() + 1) // 2)
    half, domain = np.uint64(half_bits), 1 << 2 * half_bits
    round_keys = np.random.SeedSequence(key).generate_state(_FEISTEL_ROUNDS, np.uint64)
    for start in range(0, domain, _INDICES_AT_ONCE):
        block = np.arange(start, min(domain, start + _INDICES_AT_ONCE), dtype=np.uint64)
        left, right = block >> half, block & np.uint64((1 << half_bits) - 1)
        for round_key in round_keys:
            mixed = (right + round_key) * _GOLDEN_RATIO
            mixed = (mixed ^ (mixed >> np.uint64(32))) * _GOLDEN_RATIO
            left, right = right, left ^ (mixed >> (np.uint64(64) - half))
        shuffled = (left << half) | right
        yield from shuffled[shuffled < size].tolist()
