"""The lines of a pool that may be suggested: fit to train on, not held out, not yet translated."""

import heapq
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from teachback.config.languages import Direction
from teachback.config.sources import Reading
from teachback.corpus.filters.cleaner import Account, Cleaner
from teachback.corpus.filters.funnel import Filter
from teachback.corpus.filters.rules import HELD_OUT
from teachback.corpus.folder import Row, read_lines
from teachback.corpus.normalisation import for_training, matching_key
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.segments import Request, Segment
from teachback.corpus.readers.sources import SourceSide, read_source
from teachback.events import Events
from teachback.pipeline.graph import Graph
from teachback.stages.data.held_out import HoldOut
from teachback.stages.data.prepare import Prepare
from teachback.stages.job import paths_in
from teachback.translation.text.sentences import split_sentences

MOST_LINES = 200_000  # the ranking holds every line's words in memory
TRANSLATED = "already translated"


class PoolLine(NamedTuple):
    text: str
    place: str


@dataclass
class _Places(Account):
    last: str = ""  # of the row that was kept last

    def keep(self, segment: Segment, row: Row) -> None:
        super().keep(segment, row)
        self.last = segment.place


class Pool:
    """Filters text as the workspace would if it were monolingual text in the source language."""

    def __init__(self, graph: Graph, direction: Direction) -> None:
        self._graph, self._language = graph, direction.source
        jobs = [stage.job for stage in graph.stages.values()]
        prepared = {frozenset(x.languages): x for x in jobs if isinstance(x, Prepare)}
        self.bitext = prepared[frozenset(direction.languages)]
        self._monolingual = prepared.get(frozenset([self._language])) or self.bitext.model_copy(
            update={"languages": [self._language]}
        )
        self._held_out = [
            x.out for x in jobs if isinstance(x, HoldOut) and self._language in x.pair.languages
        ]

    @property
    def stages(self) -> list[str]:
        """Those whose outputs it reads."""
        paths = [self.bitext.out, *paths_in(self._monolingual.language_filter)]
        return self._graph.needed_for(self._graph.producer(x).name for x in paths)

    def read(
        self, documents: Sequence[Document], reading: Reading, scratch: Path, events: Events
    ) -> tuple[list[PoolLine], Account]:
        """A seeded sample of them, if there are too many."""
        request = Request((self._language,), reading, scratch, events.note)
        segments = self._monolingual.splitter().split(read_source([SourceSide(documents, request)]))
        filters = [*self._monolingual.make_filters(), self._by_sentence(scratch)]
        account, rng = _Places(), random.Random(0)
        with events.progress(0, "segments") as advance:
            rows = Cleaner(lambda: filters).clean(segments, account, advance)
            lines = (PoolLine(text, account.last) for (text,) in rows)
            return heapq.nsmallest(MOST_LINES, lines, key=lambda _: rng.random()), account

    def _by_sentence(self, scratch: Path) -> Filter:
        """A document is read by the sentence, while a verse or a test line may have several.

        A pair that the filters dropped counts as translated, so that nobody is paid twice.
        """
        folders = [folder for each in self._held_out for folder in (each.dev, each.tests)]
        files = (file for folder in folders for file in folder.rglob("*.txt"))
        held_out = self._keys(line for file in files for line in read_lines(file))
        translated = self._keys(
            segment.texts[source.languages.index(self._language)]
            for source in self.bitext.sources
            for segment in source.read(scratch)
            if not segment.fault
        )

        def find_fault(row: Row) -> str | None:
            sentences = self._sentences(row[0])
            if sentences & held_out:
                return HELD_OUT
            is_translated = matching_key(row[0]) in translated or sentences <= translated
            return TRANSLATED if is_translated else None

        return find_fault

    def _keys(self, lines: Iterable[str]) -> set[str]:
        texts = map(for_training, lines)
        return {key for text in texts for key in (matching_key(text), *self._sentences(text))}

    def _sentences(self, text: str) -> set[str]:
        return set(map(matching_key, split_sentences(text, self._language))) - {""}
