"""A source's similarity scores as a histogram, with pairs from each side of the threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from teachback.corpus.filters.cleaner import DroppedSegment

BIN_WIDTH = 0.05


class Bin(BaseModel, frozen=True):
    start: float
    pairs: int
    examples: list[DroppedSegment]

    @staticmethod
    def number_for(score: float) -> int:
        """The first also takes negative scores."""
        return min(max(0, int(score / BIN_WIDTH)), round(1 / BIN_WIDTH) - 1)

    @property
    def end(self) -> float:
        return round(self.start + BIN_WIDTH, 2)

    @property
    def label(self) -> str:
        return f"{self.start:.2f} to {self.end:.2f}"


@dataclass(frozen=True)
class Histogram:
    source: str
    threshold: float
    bins: Sequence[Bin]  # those that hold any pair, lowest first

    def height(self, each: Bin) -> float:
        return each.pairs / max(other.pairs for other in self.bins)

    def verdict(self, each: Bin) -> str:
        if each.start >= self.threshold:
            return "kept"
        return "dropped" if each.end <= self.threshold else "partly kept"

    @property
    def nearest(self) -> list[Bin]:
        """The highest bin that is dropped, and the lowest that is kept."""
        dropped, kept = (
            [x for x in self.bins if self.verdict(x) == v] for v in ("dropped", "kept")
        )
        return dropped[-1:] + kept[:1]
