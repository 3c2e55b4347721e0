"""From a source's segments to rows fit to train on, with an account of all the others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from teachback.corpus.duplicates import SeenRows
from teachback.corpus.folder import Row
from teachback.corpus.funnel import Filter, Funnel, first_fault
from teachback.corpus.normalisation import normalise
from teachback.corpus.readers.segments import Segment
from teachback.corpus.sampling import batched
from teachback.events import Advance

DUPLICATE = "duplicate"
_EXAMPLES_FOR_A_REASON = 3
_EXAMPLE_CHARACTERS = 200
_SEGMENTS_AT_ONCE = 2000


@dataclass
class Account(Funnel):
    """A funnel that also keeps the first few segments dropped for each reason."""

    examples: dict[str, list[dict[str, object]]] = field(default_factory=dict)

    def drop(self, segment: Segment, reason: str) -> None:
        self.dropped[reason] += 1
        if self.dropped[reason] <= _EXAMPLES_FOR_A_REASON:
            texts = [normalise(text[:_EXAMPLE_CHARACTERS]) for text in segment.texts]
            self.examples.setdefault(reason, []).append({"place": segment.place, "text": texts})

    def facts(self) -> dict[str, object]:
        return self.counts() | {"examples": self.examples}


class Cleaner:
    """Duplicates are found across all the sources that one cleaner sees."""

    def __init__(self, filters: Sequence[Filter], slow_filters: Sequence[Filter] = ()) -> None:
        self._filters = filters
        self._slow_filters = slow_filters  # these are spared the duplicates
        self._seen = SeenRows()

    def clean(
        self, segments: Iterable[Segment], account: Account, advance: Advance = lambda _: None
    ) -> Iterator[Row]:
        for batch in batched(segments, _SEGMENTS_AT_ONCE):
            advance(len(batch))
            passed, rows = [], []
            for segment in batch:
                row = tuple(map(normalise, segment.texts))
                if reason := segment.fault or first_fault(self._filters, row):
                    account.drop(segment, reason)
                else:
                    passed.append(segment)
                    rows.append(row)
            for segment, row, is_new in zip(passed, rows, self._seen.add(rows), strict=True):
                if reason := first_fault(self._slow_filters, row) if is_new else DUPLICATE:
                    account.drop(segment, reason)
                else:
                    account.kept += 1
                    yield row
