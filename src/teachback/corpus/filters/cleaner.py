"""From a source's segments to rows fit to train on, with an account of all the others."""

import hashlib
import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from teachback.corpus.filters.funnel import Counts, Filter, Funnel, first_fault
from teachback.corpus.filters.rules import HELD_OUT, NO_WORDS
from teachback.corpus.folder import Row
from teachback.corpus.normalisation import for_training, normalise
from teachback.corpus.parallel import ROWS_AT_ONCE, InProcesses
from teachback.corpus.readers.segments import Segment
from teachback.corpus.samples import batched
from teachback.events import Advance

DUPLICATE = "duplicate"
EXAMPLES_FOR_A_REASON = 5
_EXAMPLE_CHARACTERS = 200

# Why a segment is dropped, or its normalised row, or None if it is that already.
Verdict = str | Row | None
# A segment's texts or why it has none, and whether it was reviewed.
_Case = tuple[Row | str, bool]


class DroppedSegment(BaseModel, frozen=True):
    place: str
    text: list[str]


class SourceCounts(Counts, frozen=True):
    examples: dict[str, list[DroppedSegment]]  # by reason


@dataclass
class Account(Funnel):
    """A funnel that keeps, for each reason, the first segment dropped and a sample of the rest."""

    examples: dict[str, list[DroppedSegment]] = field(default_factory=dict)
    _rng: random.Random = field(default_factory=lambda: random.Random(0), compare=False)

    def keep(self, segment: Segment, row: Row) -> None:
        self.kept += 1

    def drop(self, segment: Segment, reason: str) -> None:
        self.dropped[reason] += 1
        examples = self.examples.setdefault(reason, [])
        if len(examples) == EXAMPLES_FOR_A_REASON:  # reservoir sampling, in the file's order
            if (replaced := self._rng.randrange(1, self.dropped[reason])) >= len(examples):
                return
            del examples[replaced]
        texts = [normalise(text[:_EXAMPLE_CHARACTERS]) for text in segment.texts]
        examples.append(DroppedSegment(place=segment.place, text=texts))

    def counts(self) -> SourceCounts:
        return SourceCounts(**dict(super().counts()), examples=self.examples)


class Cleaner:
    """Duplicates are found across all the sources that one cleaner sees.

    Filters come from a function, so that other processes can make their own.
    """

    def __init__(self, make_filters: Callable[[], Sequence[Filter]], processes: int = 1) -> None:
        self._judge = InProcesses(partial(_Judge, make_filters), processes)
        self._seen = SeenRows()

    def clean(
        self, segments: Iterable[Segment], account: Account, advance: Advance = lambda _: None
    ) -> Iterator[Row]:
        for batch, verdicts in self._judged(segments):
            judged = [(x, verdict or x.texts) for x, verdict in zip(batch, verdicts, strict=True)]
            is_new = iter(self._seen.add([row for _, row in judged if not isinstance(row, str)]))
            for segment, row in judged:
                if isinstance(row, str):
                    account.drop(segment, row)
                elif next(is_new):
                    account.keep(segment, row)
                    yield row
                else:
                    account.drop(segment, DUPLICATE)
            advance(len(batch))

    def _judged(self, segments: Iterable[Segment]) -> Iterator[tuple[list[Segment], list[Verdict]]]:
        waiting: deque[list[Segment]] = deque()

        def cases() -> Iterator[list[_Case]]:
            for batch in batched(segments, ROWS_AT_ONCE):
                waiting.append(batch)
                yield [(each.fault or each.texts, each.is_reviewed) for each in batch]

        for verdicts in self._judge(cases()):
            yield waiting.popleft(), verdicts


# Finds repeated rows in 8 bytes a row, where a set would take ten times that.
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


class _Judge:
    def __init__(self, make_filters: Callable[[], Sequence[Filter]]) -> None:
        self._filters = make_filters()

    def __call__(self, cases: list[_Case]) -> list[Verdict]:
        return [self._verdict(*case) for case in cases]

    def _verdict(self, texts: Row | str, is_reviewed: bool) -> Verdict:
        if isinstance(texts, str):
            return texts
        row = tuple(map(for_training, texts))
        if is_reviewed:  # the other filters only guess at what a person has now judged
            fault = next((x for f in self._filters if (x := f(row)) in (NO_WORDS, HELD_OUT)), None)
        else:
            fault = first_fault(self._filters, row)
        return fault or (None if row == texts else row)
