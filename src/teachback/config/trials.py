"""Which of the runs that params.yaml describes is meant: a variant, and one of its seeds."""

from itertools import pairwise
from typing import Self

from teachback.config.base import Settings

BASE = "base"  # params.yaml as it stands


class Trial(Settings):
    variant: str = BASE
    seed: int | None = None  # None is the first

    @classmethod
    def from_command(cls, command: str) -> Self:
        """From a command line that ends with its `flags`."""
        given = dict(pairwise(command.split()))
        seed = int(given["--seed"]) if "--seed" in given else None
        return cls(variant=given.get("--variant", BASE), seed=seed)

    @property
    def flags(self) -> list[str]:
        variant = [] if self.variant == BASE else ["--variant", self.variant]
        return variant if self.seed is None else [*variant, "--seed", str(self.seed)]

    def __str__(self) -> str:
        return self.variant if self.seed is None else f"{self.variant}, seed {self.seed}"


MAIN = Trial()
