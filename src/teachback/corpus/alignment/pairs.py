"""Turns the aligner's beads into segments: pairs to keep, and the rest with a reason."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from teachback.corpus.alignment.aligner import WINDOW, Aligner, Bead
from teachback.corpus.readers.segments import DOUBTFUL, NO_COUNTERPART, Segment, Segments
from teachback.corpus.scripts import is_unspaced


@dataclass(frozen=True)
class ParallelText:
    """A text and its translation. Each segment has one of the two languages."""

    first: Sequence[Segment]
    second: Sequence[Segment]
    where: str  # of every pair, since what reads them takes a change of it for another file
    second_language: str

    @property
    def size(self) -> int:
        return max(len(self.first), len(self.second))

    def sides_of(self, bead: Bead) -> tuple[list[Segment], list[Segment]]:
        return [self.first[x] for x in bead.first], [self.second[x] for x in bead.second]

    def pair(self, bead: Bead) -> Segment:
        return self.joined(*self.sides_of(bead), None if bead.is_sure else DOUBTFUL)

    def joined(
        self, first: Sequence[Segment], second: Sequence[Segment], fault: str | None = None
    ) -> Segment:
        texts = tuple(_in_one([x.texts[0] for x in side]) for side in (first, second))
        number = first[0].number if first else f"{second[0].number} ({self.second_language})"
        if not (first and second):
            fault = (first or second)[0].fault or NO_COUNTERPART
        return Segment(texts, self.where, number, fault)


def aligned(texts: Iterable[ParallelText], aligner: Aligner) -> Iterator[list[Segment]]:
    """For each text. Short ones are aligned together, so that there is more to learn from."""
    for batch in _batches(texts):
        if batch[0].size > WINDOW:
            yield list(_in_windows(batch[0], aligner))
        else:
            found = aligner.align([(x.first, x.second) for x in batch])
            yield from (list(map(x.pair, beads)) for x, beads in zip(batch, found, strict=True))


def _batches(texts: Iterable[ParallelText]) -> Iterator[list[ParallelText]]:
    batch, size = list[ParallelText](), 0
    for text in texts:
        if batch and size + text.size > WINDOW:
            yield batch
            batch, size = [], 0
        batch.append(text)
        size += max(1, text.size)
    yield from [batch] if batch else []


def _in_windows(text: ParallelText, aligner: Aligner) -> Segments:
    i = j = 0
    while i < len(text.first) or j < len(text.second):
        sides = text.first[i : i + WINDOW + 1], text.second[j : j + WINDOW + 1]
        window = ParallelText(*sides, text.where, text.second_language)
        for bead in aligner.align_start(*sides):
            yield window.pair(bead)
            i, j = i + len(bead.first), j + len(bead.second)


def _in_one(sentences: list[str]) -> str:
    return ("" if len(sentences) > 1 and is_unspaced(sentences[0]) else " ").join(sentences)
