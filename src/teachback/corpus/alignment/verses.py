"""Bitext from two Bibles, paired by book, chapter and verse, whatever their files are called."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from teachback.corpus.alignment.aligner import Aligner
from teachback.corpus.alignment.pairs import ParallelText, aligned
from teachback.corpus.readers.archives import listing
from teachback.corpus.readers.prose import Verse, verses
from teachback.corpus.readers.segments import NO_COUNTERPART, Segment, Segments
from teachback.corpus.readers.sources import SourceSide
from teachback.errors import UserError


@dataclass(frozen=True)
class _Passage:
    """The same chapters of one book, in both Bibles."""

    sides: tuple[list[Verse], list[Verse]]
    where: str
    second_language: str
    ends_differ: bool

    def as_text(self) -> ParallelText:
        first, second = ([self._segment(x) for x in side if x.text] for side in self.sides)
        return ParallelText(first, second, self.where, self.second_language)

    def by_number(self) -> Segments:
        """Where either side has a range, the other's verses are joined to match it."""
        text = self.as_text()
        for group in _overlapping([[x for x in side if x.text] for side in self.sides]):
            first, second = (list(map(self._segment, side)) for side in group)
            is_whole = _numbers(group[0]) == _numbers(group[1])
            yield text.joined(first, second, None if is_whole else NO_COUNTERPART)

    def _segment(self, verse: Verse) -> Segment:
        return Segment((verse.text,), self.where, verse.place)


def read_verses(first: SourceSide, second: SourceSide, may_align: bool) -> Segments:
    """Traditions number some chapters differently, such as the Psalms and the end of Malachi.

    Chapters that end at different verses are aligned by their text, if that disagrees with their
    numbers.
    """
    passages, aligner, renumbered = list(_passages(first, second)), Aligner(), []
    doubted = [each for each in passages if each.ends_differ and may_align]
    if doubted:
        trusted = (x for each in passages if not each.ends_differ for x in each.by_number())
        aligner.learn(pair.texts for pair in trusted if not pair.fault)
    by_text = aligned(map(_Passage.as_text, doubted), aligner)
    for passage in passages:
        pairs = list(passage.by_number())
        if passage.ends_differ and may_align:
            found = next(by_text)
            if not {x.texts for x in found if not x.fault} <= {x.texts for x in pairs}:
                pairs = found
                renumbered.append(_chapters(passage.sides[0]))
        yield from pairs
    if renumbered:
        first.request.note(
            f"the Bibles number their verses differently in {listing(renumbered)}, "
            "which are aligned by their text"
        )


def _passages(first: SourceSide, second: SourceSide) -> Iterator[_Passage]:
    books = _books(first), _books(second)
    for code in books[0] | books[1]:
        (name, ones), (other_name, others) = (each.get(code, ("", [])) for each in books)
        ends = [_last_verses(side) for side in (ones, others)]
        chapters = sorted(ends[0] | ends[1])
        differ = {x for x in chapters if ends[0].get(x) != ends[1].get(x)}
        differ |= {x for x in chapters if {x - 1, x + 1} <= differ}  # as long, but only by chance
        for ends_differ, run in groupby(chapters, differ.__contains__):
            own = set(run)
            sides = [x for x in ones if x.chapter in own], [x for x in others if x.chapter in own]
            where, (language,) = f"{name or other_name},", second.request.languages
            yield _Passage(sides, where, language, ends_differ and all(sides))


def _books(side: SourceSide) -> dict[str, tuple[str, list[Verse]]]:
    """By its code, each book's file and verses."""
    books: dict[str, tuple[str, list[Verse]]] = {}
    for document in side.documents:
        for verse in verses(document, side.request):
            if not verse.book:
                raise UserError(f"{document.name} does not name its book; begin it with \\id")
            name, own = books.setdefault(verse.book, (document.name, []))
            if name != document.name:
                raise UserError(f"{name} and {document.name} are both {verse.book}; remove one")
            own.append(verse)
    return books


def _last_verses(side: Sequence[Verse]) -> dict[int, int]:
    last = defaultdict[int, int](int)
    for verse in side:
        last[verse.chapter] = max(last[verse.chapter], verse.last)
    return last


def _overlapping(sides: list[list[Verse]]) -> list[tuple[list[Verse], list[Verse]]]:
    groups: list[tuple[list[Verse], list[Verse]]] = []
    end = (-1, 0)
    for verse, side in sorted((x, n) for n, own in enumerate(sides) for x in own):
        if (verse.chapter, verse.first) > end:
            groups.append(([], []))
        groups[-1][side].append(verse)
        end = max(end, (verse.chapter, verse.last))
    return groups


def _numbers(side: Sequence[Verse]) -> list[tuple[int, int]]:
    """As ranges with gaps between them."""
    ranges: list[tuple[int, int]] = []
    for verse in side:
        if ranges and verse.first <= ranges[-1][1] + 1:
            ranges[-1] = ranges[-1][0], max(ranges[-1][1], verse.last)
        else:
            ranges.append((verse.first, verse.last))
    return ranges


def _chapters(side: Sequence[Verse]) -> str:
    first, last = side[0], side[-1]
    return f"{first.book} {first.chapter}" + f"-{last.chapter}" * (last.chapter != first.chapter)
