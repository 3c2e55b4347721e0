"""Notices bitext whose two sides were given the wrong way round."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter

from teachback.corpus.folder import Row
from teachback.corpus.language_id.identifiers import Cld2
from teachback.corpus.language_id.names import means
from teachback.corpus.readers.segments import Segment
from teachback.errors import UserError

SEGMENTS_TESTED = 300
_FEWEST_CHARACTERS = 20
_FEWEST_VOTES = 3
_FEWEST_CHARACTERS_IN_ALL = 40


def with_sides_checked(segments: Iterable[Segment], languages: Sequence[str]) -> Iterator[Segment]:
    """Tests the first segments of each file."""
    for _, of_one_file in groupby(segments, attrgetter("where")):
        first = list(islice(of_one_file, SEGMENTS_TESTED))
        if look_swapped([each.texts for each in first if not each.fault], languages):
            a, b = languages
            raise UserError(
                f"from {first[0].place}, the {a} side reads as {b} and the {b} side as {a}. Swap "
                f"the two files, or say which column is which, as in columns: {{{a}: 2, {b}: 1}}. "
                "If the text is right, set language_id.check_sides to false"
            )
        yield from first
        yield from of_one_file  # noqa: B031


def look_swapped(rows: Sequence[Row], languages: Sequence[str]) -> bool:
    """It is enough that CLD2 knows one of the two. Two that it confuses give no verdict."""
    tested, fewest = (
        [row for row in rows if min(map(len, row)) >= _FEWEST_CHARACTERS],
        _FEWEST_VOTES,
    )
    if len(tested) < max(fewest, len(rows) / 10):  # words and phrases are known only together
        whole = tuple(map(". ".join, zip(*rows, strict=True)))
        is_enough = min(map(len, whole), default=0) >= _FEWEST_CHARACTERS_IN_ALL
        tested, fewest = [whole] * is_enough, 1
    identifier, swapped, right = Cld2(), 0, 0
    for row in tested:
        found = [identifier.identify(text) for text in row[:2]]
        right += any(map(means, found, languages))
        swapped += any(map(means, found, reversed(languages)))
    return swapped >= max(fewest, len(tested) / 2, 3 * right)
