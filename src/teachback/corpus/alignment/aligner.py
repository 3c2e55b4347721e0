"""Aligns texts by their sentences' lengths, and by the words that it finds to go together."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from teachback.corpus.alignment.clues import Clue, Indices, Lengths, ParagraphStarts
from teachback.corpus.alignment.search import Match, likely_matches, rough_path
from teachback.corpus.alignment.word_links import Stems, WordLinks, stem_tables, stems_of
from teachback.corpus.readers.segments import Segment
from teachback.corpus.scripts import length_in_letters

# A text and its translation. The sentences of a paragraph have the same place.
Texts = tuple[Sequence[Segment], Sequence[Segment]]

WINDOW = 2000  # sentences a side; time and memory grow with its square
_UNSETTLED = 50  # at the end of a window, which cuts the two sides at different places
_PAIRS_REMEMBERED = 2000
_ROUNDS = 2
_SURE_FROM = 0.8
_NEIGHBOURS = 10
_LEAST_EVIDENCE, _STRAY = 0.5, 3  # in nats: for each match, and for each that is out of step


class Bead(NamedTuple):
    """Sentences by their positions. One side is empty where the other has no counterpart."""

    first: range
    second: range
    is_sure: bool


class _Sentence(NamedTuple):
    stems: Stems
    letters: float
    opens_paragraph: bool


def _sentence(text: str, opens_paragraph: bool = True) -> _Sentence:
    return _Sentence(stems_of(text), length_in_letters(text), opens_paragraph)


def _sentences(text: Sequence[Segment]) -> Iterator[_Sentence]:
    for _, paragraph in groupby(text, attrgetter("number")):
        yield from (_sentence(each.texts[0], not n) for n, each in enumerate(paragraph))


class Aligner:
    """Learns from the texts that it is given together, and from the last pairs that it found."""

    def __init__(self) -> None:
        self._known: deque[tuple[_Sentence, _Sentence]] = deque(maxlen=_PAIRS_REMEMBERED)

    def learn(self, pairs: Iterable[Sequence[str]]) -> None:
        last = deque(pairs, maxlen=_PAIRS_REMEMBERED)
        self._known.extend((_sentence(first), _sentence(second)) for first, second in last)

    def align(self, texts: Sequence[Texts]) -> list[list[Bead]]:
        """Each sentence is in exactly one bead. Give about a window's worth at once."""
        sides = [
            [pair[side] for pair in self._known]
            + [sentence for each in texts for sentence in _sentences(each[side])]
            for side in (0, 1)
        ]
        starts = len(self._known) + np.cumsum([(0, 0), *(tuple(map(len, x)) for x in texts)], 0)
        spans = [(slice(a, c), slice(b, d)) for (a, b), (c, d) in pairwise(starts.tolist())]
        whole = [number for number, each in enumerate(texts) if all(each)]
        found = dict(zip(whole, self._matches(sides, [spans[x] for x in whole]), strict=True))

        aligned = []
        for number, ((first, second), (rows, columns)) in enumerate(zip(texts, spans, strict=True)):
            aligned.append(beads := list(_beads(found.get(number, []), len(first), len(second))))
            self._known.extend(
                (sides[0][rows.start + x.first.start], sides[1][columns.start + x.second.start])
                for x in beads
                if x.is_sure and len(x.first) == len(x.second) == 1
            )
        return aligned

    def align_start(self, first: Sequence[Segment], second: Sequence[Segment]) -> list[Bead]:
        """As much as one window settles. The caller goes on from the last bead."""
        (beads,) = self.align([(first[:WINDOW], second[:WINDOW])])
        if max(len(first), len(second)) <= WINDOW:
            return beads
        ends = [WINDOW - _UNSETTLED if len(side) > WINDOW else WINDOW for side in (first, second)]
        settled = [x for x in beads if x.first.stop <= ends[0] and x.second.stop <= ends[1]]
        sure = [number for number, bead in enumerate(settled) if bead.is_sure]
        # A pair or two at the start would be found again and again.
        return settled[: sure[-1] + 1] if len(sure) > _UNSETTLED else beads

    def _matches(
        self, sides: list[list[_Sentence]], spans: list[tuple[slice, slice]]
    ) -> Iterator[list[Match]]:
        if not spans:
            return
        first, second = stem_tables(*([x.stems for x in side] for side in sides))
        letters = [np.array([x.letters for x in side], np.float32) for side in sides]
        opens = [np.array([x.opens_paragraph for x in side], np.intp) for side in sides]
        known = np.arange(len(self._known)).repeat(2).reshape(-1, 2)

        def weighed(paths: list[Indices]) -> Iterator[list[Clue]]:
            found = (np.add(x, (a.start, b.start)) for x, (a, b) in zip(paths, spans, strict=False))
            pairs = np.concatenate([known, *found])
            clues: list[Clue] = [
                Lengths.learn(letters[0], letters[1], pairs),
                ParagraphStarts.learn(opens[0], opens[1], pairs),
                WordLinks.learn(first, second, pairs),
            ]
            for rows, columns in spans:
                yield [clue.within(rows, columns) for clue in clues]

        paths: list[Indices] = []
        for _ in range(_ROUNDS):
            paths = [rough_path(each) for each in weighed(paths)]
        breaks = sum((np.diff(path, axis=0) != 1).any(1).sum() for path in paths)
        irregular = min(0.4, (breaks + 1) / (sum(map(len, paths)) + 10))
        for clues, path, (rows, columns) in zip(weighed(paths), paths, spans, strict=True):
            size = rows.stop - rows.start, columns.stop - columns.start
            yield likely_matches(clues, size, path, irregular)


def _beads(matches: list[Match], rows: int, columns: int) -> Iterator[Bead]:
    """The matches, and what lies between them."""
    i = j = 0
    for number, match in enumerate(matches):
        yield from _unmatched(range(i, match.first.start), range(j, match.second.start))
        around = matches[max(0, number - _NEIGHBOURS) : number + _NEIGHBOURS + 1]
        is_sure = match.probability >= _SURE_FROM and _look_translated(around)
        yield Bead(match.first, match.second, is_sure)
        i, j = match.first.stop, match.second.stop
    yield from _unmatched(range(i, rows), range(j, columns))


def _look_translated(matches: list[Match]) -> bool:
    """Even unrelated passages have a best path, but it strays to find what evidence it has."""
    shapes = sum(len(x.first) + len(x.second) > 2 for x in matches)
    gaps = sum(
        (a.first.stop, a.second.stop) != (b.first.start, b.second.start)
        for a, b in pairwise(matches)
    )
    evidence = sum(x.evidence for x in matches) - _STRAY * (shapes + gaps)
    return evidence >= _LEAST_EVIDENCE * len(matches)


def _unmatched(first: range, second: range) -> Iterator[Bead]:
    """One by one, so that each is counted and listed."""
    for number in range(max(len(first), len(second))):
        yield Bead(_one(first, number), _one(second, number), is_sure=False)


def _one(positions: range, number: int) -> range:
    return positions[number : number + 1]
