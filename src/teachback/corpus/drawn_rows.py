"""Finds the rows that were drawn for dev and test again, in a source that has since been edited."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple
from zlib import crc32

from pydantic import BaseModel

from teachback.corpus.folder import Row
from teachback.corpus.normalisation import matching_key

# Of a row whose two sides both changed. Below it, another sentence has taken the row's place.
_LEAST_SIMILARITY = 0.7

_Neighbour = tuple[int, ...]  # a checksum of each side's matching key
_END_OF_FILE = (0, 0)


class DrawnRow(BaseModel, frozen=True):
    drawn: Row
    now: Row | None  # None once it has been removed
    # Where it was last seen.
    file: str | None = None
    before: _Neighbour = ()
    after: _Neighbour = ()
    others: list[int] = []  # checksums of rows that share a side with it, and so are no corrections


class _Found(NamedTuple):
    row: Row
    keys: Row
    file: str
    before: _Neighbour
    after: _Neighbour


def follow(
    drawn: Sequence[DrawnRow],
    files: Iterable[tuple[str, Iterable[Row]]],
    is_fit: Callable[[Row], bool],
) -> list[DrawnRow] | None:
    """None if the files hold none of them. A correction counts only if it `is_fit`.

    Rows of a file that is no longer read, under any name, have nothing to follow and stay.
    """
    candidates, names = _candidates(drawn, files)
    taken, found = {each.drawn for each in drawn}, dict[int, _Found]()
    for number, each in enumerate(drawn):
        possible = [
            x
            for x in candidates[number]
            if x.row == each.drawn
            or (x.row not in taken and _checksum(*x.row) not in each.others and is_fit(x.row))
        ]
        if possible:
            found[number] = max((_likeness(each, x), x) for x in possible)[1]
            taken.add(found[number].row)
    if not found:
        return None
    followed = names | {drawn[number].file for number in found}
    return [
        _as_found(each, found[number], candidates[number])
        if number in found
        else each.model_copy(update={"now": None} if each.file in followed else {})
        for number, each in enumerate(drawn)
    ]


def _candidates(
    drawn: Sequence[DrawnRow], files: Iterable[tuple[str, Iterable[Row]]]
) -> tuple[dict[int, list[_Found]], set[str | None]]:
    """For each drawn row, those with one of its sides, or with similar text in its place."""
    by_side, by_place = defaultdict(list), defaultdict(list)
    for number, each in enumerate(drawn):
        for side in enumerate(map(matching_key, each.drawn)):
            by_side[side].append(number)
        for checksum in each.before:
            by_place[checksum].append(number)
    candidates, names = defaultdict(list), set[str | None]()
    for name, rows in files:
        names.add(name)
        for found in _with_neighbours(name, rows):
            numbers = {x for side in enumerate(found.keys) for x in by_side.get(side, ())}
            numbers |= {
                number
                for checksum in found.before
                for number in by_place.get(checksum, ())
                if _is_in_place(drawn[number], found)
                and max(_similarities(drawn[number], found)) >= _LEAST_SIMILARITY
            }
            for number in numbers:
                candidates[number].append(found)
    return candidates, names


def _with_neighbours(file: str, rows: Iterable[Row]) -> Iterator[_Found]:
    last: _Found | None = None
    before: _Neighbour = _END_OF_FILE
    for row in rows:
        keys = tuple(map(matching_key, row))
        own = tuple(map(_checksum, keys))
        if last:
            yield last._replace(after=own)
        last, before = _Found(row, keys, file, before, _END_OF_FILE), own
    if last:
        yield last


def _is_in_place(each: DrawnRow, found: _Found) -> bool:
    """A neighbour is known by either side, since it may have been corrected too."""
    return bool({*each.before} & {*found.before} and {*each.after} & {*found.after})


def _similarities(each: DrawnRow, found: _Found) -> list[float]:
    sides = zip(each.drawn, found.row, strict=True)
    return [SequenceMatcher(None, old, new, autojunk=False).ratio() for old, new in sides]


def _likeness(each: DrawnRow, found: _Found) -> tuple[bool, bool, float]:
    if found.row == each.drawn:
        return True, True, 0
    return False, _is_in_place(each, found), sum(_similarities(each, found))


def _as_found(each: DrawnRow, found: _Found, candidates: list[_Found]) -> DrawnRow:
    return DrawnRow(
        drawn=each.drawn,
        now=found.row,
        file=found.file,
        before=found.before,
        after=found.after,
        others=sorted({_checksum(*x.row) for x in candidates if x.row != found.row}),
    )


def _checksum(*texts: str) -> int:
    return crc32("\n".join(texts).encode())
