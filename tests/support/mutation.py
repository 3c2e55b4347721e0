"""Seeded damage to files. TEACHBACK_FUZZ multiplies the number of cases, for a longer search."""

import os
import random

FUZZ = int(os.environ.get("TEACHBACK_FUZZ", "1"))


def mutations(content, count, fragments):
    """Each has a few bytes changed, cut, repeated or added. `fragments` are worth adding."""
    for seed in range(count * FUZZ):
        rng, mutated = random.Random(seed), bytearray(content)
        for _ in range(rng.choice([1, 1, 2, 5])):
            start = rng.randrange(len(mutated) + 1)
            end = start + rng.choice([0, 1, 1, 1, 4, 30])
            match rng.randrange(8):
                case 0:
                    del mutated[start:]
                case 1:
                    del mutated[start:end]
                case 2:
                    mutated[start:start] = mutated[start:end] * rng.choice([1, 300])
                case 3 | 4:
                    mutated[start:end] = rng.randbytes(end - start)
                case _:
                    mutated[start:end] = rng.choice(fragments)
        yield seed, bytes(mutated)
