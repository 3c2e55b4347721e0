"""Decides which rows of text are fit to train on, and counts those that are not."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from teachback.corpus.folder import Row
from teachback.corpus.normalisation import matching_key

# Returns the reason to drop a row, or None to keep it.
Filter = Callable[[Row], str | None]

# Added to both lengths, so that "No." may translate as "Lalle ba haka ba."
_RATIO_SLACK_CHARACTERS = 10
_LOOP = re.compile(r"(\D{2,60}?)\1{3,}")


@dataclass
class Funnel:
    """Read = kept + dropped. A row counts under the first filter that drops it."""

    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)

    @property
    def read(self) -> int:
        return self.kept + self.dropped.total()

    def apply(self, filters: Sequence[Filter], rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            for find_fault in filters:
                if reason := find_fault(row):
                    self.dropped[reason] += 1
                    break
            else:
                self.kept += 1
                yield row

    def drop_later(self, reason: str, count: int) -> None:
        """For rows that passed the filters and failed a later step."""
        self.kept -= count
        self.dropped += Counter({reason: count})

    def counts(self) -> dict[str, Any]:
        return {"read": self.read, "kept": self.kept, "dropped": dict(self.dropped.most_common())}

    def __str__(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.dropped.most_common())
        return f"kept {self.kept:,} of {self.read:,}" + (f" (dropped {reasons})" if reasons else "")


def blank(row: Row) -> str | None:
    return None if all(row) else "blank"


def too_long(max_characters: int) -> Filter:
    return lambda row: "too long" if max(map(len, row)) > max_characters else None


def length_ratio(limit: float) -> Filter:
    def find_fault(row: Row) -> str | None:
        lengths = [len(text) + _RATIO_SLACK_CHARACTERS for text in row]
        return "length ratio" if max(lengths) > limit * min(lengths) else None

    return find_fault


def held_out(keys: Iterable[str]) -> Filter:
    """`keys` are the matching keys of the sentences that nothing may train on."""
    forbidden = set(keys) - {""}
    return lambda row: "held out" if not forbidden.isdisjoint(map(matching_key, row)) else None


def duplicate() -> Filter:
    """Compares whole rows: one source with two translations is two rows."""
    seen: set[bytes] = set()

    def find_fault(row: Row) -> str | None:
        digest = hashlib.blake2b("\n".join(row).encode(), digest_size=12).digest()
        if digest in seen:
            return "duplicate"
        seen.add(digest)
        return None

    return find_fault


def looping(row: Row) -> str | None:
    """For (input, machine output): the output repeats itself where the input does not."""
    given, produced = row
    return "looping" if _LOOP.search(produced + " ") and not _LOOP.search(given + " ") else None
