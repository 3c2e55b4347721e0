"""Draws each update's examples. They depend on the seed and the update alone.

Every process draws the whole update, which takes only the sentences' lengths. It then reads and
noises no more than its own share.
"""

from collections.abc import Iterator, Mapping
from itertools import count

import numpy as np
from numpy.random import PCG64, Generator

from teachback.training.data.examples import Example, Indices, TranslationTask
from teachback.training.data.mixture import Mixture
from teachback.training.optim.schedules import progress_at

_FIRST_DRAWS = 128
_INDICES_AT_ONCE = 8192
_RANDOM_NUMBERS_AN_EXAMPLE = 1 << 32
_MOST_CONCATENATED = 4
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
        concatenation: float = 0,
    ) -> None:
        """To continue, pass an earlier sampler's `drawn`."""
        self._mixture = mixture
        self._streams = mixture.streams
        self._batch_tokens = batch_tokens
        self._updates = updates
        self._seed = seed
        self._chances_to_join = concatenation * np.array(
            [isinstance(each, TranslationTask) for each in self._streams]
        )
        self._draws = _FIRST_DRAWS
        self._orders = [
            _Order(len(stream), (seed, number), (drawn or {}).get(stream.name, 0))
            for number, stream in enumerate(self._streams)
        ]

    @property
    def drawn(self) -> dict[str, int]:
        return {x.name: order.drawn for x, order in zip(self._streams, self._orders, strict=True)}

    def batch(self, update: int, rank: int = 0, processes: int = 1) -> list[Example]:
        """One process's share. Each gets a like part of every stream and of every length."""
        progress = progress_at(update, self._updates)
        streams, indices, sizes = self._draw(update, progress)
        places = np.argsort(streams, kind="stable")
        streams, indices = streams[places], indices[places].tolist()
        starts = self._example_starts(streams, update)
        ends, sizes = [*starts[1:], len(streams)], np.add.reduceat(sizes[places], starts)

        bits = PCG64((self._seed, update))
        rng, state, examples = Generator(bits), bits.state, []
        for number in np.lexsort((sizes, streams[starts]))[rank::processes].tolist():
            stream = self._streams[streams[start := starts[number]]]
            if stream.is_noised:  # alike, whichever process does it
                bits.state = state
                bits.advance((int(places[start]) + 1) * _RANDOM_NUMBERS_AN_EXAMPLE)
            if isinstance(stream, TranslationTask):
                examples.append(stream.concatenated(indices[start : ends[number]], rng))
            else:
                examples.append(stream.example(indices[start], rng, progress))
        return examples

    def _example_starts(self, streams: Indices, update: int) -> list[int]:
        """Any other sentence is concatenated with the one before (Nguyen et al. 2021).

        A model that has seen only short sentences ends its translation of a long one too soon.
        """
        draws = np.random.default_rng((self._seed, update, 1)).random(len(streams))
        is_start = (draws >= self._chances_to_join[streams]) | (np.diff(streams, prepend=-1) != 0)
        is_start[::_MOST_CONCATENATED] = True
        return list(np.flatnonzero(is_start).tolist())

    def _draw(self, update: int, progress: float) -> tuple[Indices, Indices, Indices]:
        """Ends with the example that fills the budget: leaving it out would favour short ones."""
        probabilities = self._mixture.probabilities(progress)
        while True:
            rng = np.random.default_rng((self._seed, update))
            streams = rng.choice(len(self._streams), self._draws, p=probabilities)
            indices, sizes = np.empty_like(streams), np.empty_like(streams)
            for number, wanted in enumerate(np.bincount(streams).tolist()):
                if wanted:
                    places, own = streams == number, self._orders[number].next(wanted)
                    indices[places], sizes[places] = own, self._streams[number].sizes(own)
            end = int(np.searchsorted(sizes.cumsum(), self._batch_tokens)) + 1
            if end <= self._draws:
                break
            self._draws += self._draws // 2
        for number, taken in enumerate(np.bincount(streams[:end]).tolist()):
            self._orders[number].skip(taken)
        return streams[:end], indices[:end], sizes[:end]


class _Order:
    """A stream's indices, epoch after epoch."""

    def __init__(self, size: int, key: tuple[int, ...], drawn: int) -> None:
        first, self._to_skip = divmod(drawn, size or 1)
        self._blocks = (x for epoch in count(first) for x in permutation(size, (*key, epoch)))
        self._ahead = np.empty(0, np.int64)
        self.drawn = drawn

    def next(self, how_many: int) -> Indices:
        """They come again until they are skipped."""
        while len(self._ahead) < how_many:
            block = next(self._blocks)
            self._ahead = np.concatenate([self._ahead, block[self._to_skip :]])
            self._to_skip = max(0, self._to_skip - len(block))
        return self._ahead[:how_many]

    def skip(self, how_many: int) -> None:
        self._ahead = self._ahead[how_many:]
        self.drawn += how_many


def permutation(size: int, key: tuple[int, ...]) -> Iterator[Indices]:
    """range(size) in blocks, shuffled by a Feistel network over the next power of four."""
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
        yield shuffled[shuffled < size].astype(np.int64)
