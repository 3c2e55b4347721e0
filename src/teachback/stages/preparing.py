"""What preparing bitext and preparing monolingual text share."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from teachback.corpus import filters
from teachback.corpus.folder import read_lines, write_rows
from teachback.corpus.normalisation import normalise
from teachback.corpus.reading import read_sources
from teachback.stages.job import Context, Job


class PreparingJob(Job):
    sources: list[list[Path]]
    held_out: list[Path]
    max_characters: int
    out: Path

    def prepare(
        self, languages: Sequence[str], own_filter: filters.Filter, context: Context
    ) -> filters.Funnel:
        funnel = filters.Funnel()
        rows = (tuple(map(normalise, row)) for row in read_sources(self.sources))
        in_order = [
            filters.blank,
            filters.too_long(self.max_characters),
            filters.held_out(chain.from_iterable(map(read_lines, self.held_out))),
            filters.duplicate(),
            own_filter,
        ]
        write_rows(self.out, languages, funnel.apply(in_order, rows))
        context.events.note(str(funnel))
        return funnel
