"""Counts what a series of filters keeps and drops."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel

from teachback.corpus.folder import Row

# Returns the reason to drop a row, or None to keep it.
Filter = Callable[[Row], str | None]

_REASONS_SHOWN = 6  # in a message; the report on the data has them all


def first_fault(filters: Sequence[Filter], row: Row) -> str | None:
    for find_fault in filters:
        if reason := find_fault(row):
            return reason
    return None


class Counts(BaseModel, frozen=True):
    read: int
    kept: int
    dropped: dict[str, int]  # by reason, commonest first


@dataclass
class Funnel:
    """A row counts under the first filter that drops it, so read = kept + dropped."""

    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)

    @property
    def read(self) -> int:
        return self.kept + self.dropped.total()

    def __add__(self, other: "Funnel") -> "Funnel":
        return Funnel(self.kept + other.kept, self.dropped + other.dropped)

    def sift(self, find_fault: Filter, rows: Iterable[Row]) -> Iterator[Row]:
        """Counts what it drops. The caller counts what is kept in the end."""
        for row in rows:
            if reason := find_fault(row):
                self.dropped[reason] += 1
            else:
                yield row

    def counts(self) -> Counts:
        return Counts(read=self.read, kept=self.kept, dropped=dict(self.dropped.most_common()))

    def __str__(self) -> str:
        commonest = dict(self.dropped.most_common(_REASONS_SHOWN))
        if rest := self.dropped.total() - sum(commonest.values()):
            commonest["for other reasons"] = rest
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in commonest.items())
        return f"kept {self.kept:,} of {self.read:,}" + (f" (dropped {reasons})" if reasons else "")
