"""Puts right a bitext whose sides have slipped against each other.

The aligner sees only the lines around a slip. All others are paired in step, as they come, so a
clean file costs no more than the check.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from operator import attrgetter

import numpy as np

from teachback.corpus.alignment.aligner import WINDOW, Aligner, Bead
from teachback.corpus.alignment.pairs import ParallelText
from teachback.corpus.alignment.slips import SEGMENTS_AT_ONCE, find_slips
from teachback.corpus.readers.segments import BLANK, INCOMPLETE, NO_COUNTERPART, Segment, Segments
from teachback.errors import UserError

_LEAD = 300  # lines before the place that the check gives for a slip, which is rough
_TAIL = 1000  # lines that show why one side ends before the other
_MOVES_SHOWN = 5  # in a message; the report on the data has them all


@dataclass(frozen=True)
class Move:
    """Consecutive lines of the first side, and the lines of the second that they now go with."""

    where: str
    first: tuple[int | str, int | str]  # from and to
    second: tuple[int | str, int | str]
    second_language: str

    def __str__(self) -> str:
        first, second = (" to ".join(map(str, dict.fromkeys(x))) for x in (self.first, self.second))
        return f"{self.where} {first} with the {self.second_language} side's {second}"


def summary_of(moves: Sequence[Move]) -> str:
    more = f"; and {len(moves) - _MOVES_SHOWN:,} more" if len(moves) > _MOVES_SHOWN else ""
    return f"its sides slip, so it now pairs {'; '.join(map(str, moves[:_MOVES_SHOWN]))}{more}"


def repaired(
    segments: Iterable[Segment], languages: Sequence[str], moved: Callable[[Move], None]
) -> Segments:
    """Where one side is longer, its further lines come as NO_COUNTERPART."""
    aligner = Aligner()
    for where, rows in groupby(segments, attrgetter("where")):
        yield from _Repair(rows, where, languages, aligner, moved).pairs()


def _text(row: Segment, side: int) -> str:
    """A row with another fault is like a blank one: it keeps its place, and pairs with nothing."""
    return row.texts[side].strip() if row.fault in (None, INCOMPLETE, NO_COUNTERPART) else ""


@dataclass(frozen=True)
class _Window:
    """The next lines that have text."""

    text: ParallelText
    positions: list[list[int]]  # on each side, among the rows that wait
    beads: list[Bead]

    def offset(self, bead: Bead) -> int:
        return self.positions[0][bead.first[0]] - self.positions[1][bead.second[0]]


class _Repair:
    def __init__(
        self,
        rows: Iterator[Segment],
        where: str,
        languages: Sequence[str],
        aligner: Aligner,
        moved: Callable[[Move], None],
    ) -> None:
        self._rows, self._languages, self._aligner, self._moved = rows, languages, aligner, moved
        self._file = ParallelText([], [], where, languages[1])
        self._waiting: tuple[list[Segment], list[Segment]] = [], []  # the rows of each side
        self._lines = [0, 0]  # that have come to wait
        self._rows_read = self._rows_of_both = 0
        self._is_read = False
        self._move: Move | None = None
        self._shift: int | None = None  # of the last pair, if more may join its move
        self._end_is_explained = False

    def pairs(self) -> Segments:
        while self._fill():
            shortest = min(map(len, self._waiting))
            if (slip := self._first_slip()) is not None:
                yield from self._in_step(max(0, slip - _LEAD))
                self._fill()
                yield from self._realigned(self._align())
            elif not self._is_read:
                yield from self._in_step(max(0, shortest - _TAIL))
            elif self._has_more(0) or self._has_more(1):
                yield from self._in_step(max(0, shortest - _TAIL))
                yield from self._uneven_end()
            else:
                yield from self._in_step(shortest)
                yield from self._take(*map(len, self._waiting))
        if self._move:
            self._moved(self._move)

    def _fill(self) -> bool:
        wanted = SEGMENTS_AT_ONCE - min(map(len, self._waiting))
        rows = list(islice(self._rows, wanted))
        self._is_read = self._is_read or len(rows) < wanted
        for side, waiting in enumerate(self._waiting):
            own = [x for x in rows if x.fault != NO_COUNTERPART or bool(_text(x, 1)) == side]
            waiting += own
            self._lines[side] += len(own)
        self._rows_read += len(rows)
        self._rows_of_both += sum(x.fault != NO_COUNTERPART for x in rows)
        return any(self._waiting)

    def _has_more(self, side: int) -> bool:
        return any(_text(x, side) for x in self._waiting[side][len(self._waiting[1 - side]) :])

    def _first_slip(self) -> int | None:
        first, second = (
            [len(_text(x, side) if x.fault else x.texts[side]) for x in self._waiting[side]]
            for side in (0, 1)
        )
        shortest = min(len(first), len(second))
        lengths = np.array([first[:shortest], second[:shortest]], float).T
        whole = np.flatnonzero(lengths.all(1))
        slipped = whole[find_slips(lengths[whole])]
        return int(slipped[0]) if len(slipped) else None

    def _in_step(self, count: int) -> Segments:
        first, second = self._waiting
        if count and first[0] is second[0] and first[count - 1] is second[count - 1]:
            self._shift = None
            yield from first[:count]
            del first[:count], second[:count]
            return
        for rows in zip(first[:count], second[:count], strict=True):
            one, other = ([_half(x, side)] if _text(x, side) else [] for side, x in enumerate(rows))
            if one and other:
                self._record(one, other)
            if one or other:
                yield self._file.joined(one, other)
        yield from self._take(count, count)

    def _align(self) -> _Window:
        positions = [
            list(islice((n for n, x in enumerate(rows) if _text(x, side)), WINDOW + 1))
            for side, rows in enumerate(self._waiting)
        ]
        first, second = ([_half(self._waiting[x][n], x) for n in positions[x]] for x in (0, 1))
        text = replace(self._file, first=first, second=second)
        return _Window(text, positions, self._aligner.align_start(first, second))

    def _realigned(self, window: _Window) -> Segments:
        ends = [0, 0]
        for bead in window.beads:
            if bead.is_sure:
                self._record(*window.text.sides_of(bead), window.offset(bead))
            for side, own in enumerate([bead.first, bead.second]):
                ends[side] = window.positions[side][own[-1]] + 1 if own else ends[side]
            yield window.text.pair(bead)
        yield from self._take(*ends)

    def _uneven_end(self) -> Segments:
        """Lengths showed no slip, so the aligner must find where the further lines belong."""
        window = self._align()
        sure = [bead for bead in window.beads if bead.is_sure]
        is_whole_file = len(self._waiting[0]) == self._lines[0]
        slipped_earlier = bool(sure and window.offset(sure[0])) and not is_whole_file
        is_unclear = 2 * len(sure) < min(map(len, window.positions))
        if (is_unclear or slipped_earlier) and not self._end_is_explained:
            (one, other), first, second = self._languages, self._rows_read, self._rows_of_both
            if self._has_more(1):
                first, second = second, first
            raise UserError(
                f"{self._file.where.rpartition(',')[0]} has {first:,} lines in {one} but "
                f"{second:,} in {other}, and the text does not show which are missing; line N of "
                "one must translate line N of the other"
            )
        self._end_is_explained = True
        yield from self._realigned(window)

    def _take(self, first: int, second: int) -> Segments:
        """Ends the wait of so many rows. Those with a fault of their own come out now."""
        rows = self._waiting[0][:first]
        del self._waiting[0][:first], self._waiting[1][:second]
        faulty = (x for x in rows if not (_text(x, 0) or _text(x, 1)))
        return (x._replace(fault=BLANK) if x.fault == NO_COUNTERPART else x for x in faulty)

    def _record(self, first: list[Segment], second: list[Segment], offset: int = 0) -> None:
        """`offset` is how much further back among the waiting rows the first side's are."""
        taken = [self._lines[side] - len(self._waiting[side]) for side in (0, 1)]
        shift = taken[0] - taken[1] + offset if len(first) == len(second) == 1 else None
        starts = first[0].number, second[0].number
        if shift and shift == self._shift and self._move:
            starts = self._move.first[0], self._move.second[0]
        elif shift != 0 and self._move:
            self._moved(self._move)
        if shift != 0:
            spans = (starts[0], first[-1].number), (starts[1], second[-1].number)
            self._move = Move(self._file.where, *spans, self._languages[1])
        self._shift = shift


def _half(row: Segment, side: int) -> Segment:
    return Segment((row.texts[side],), row.where, row.number)
