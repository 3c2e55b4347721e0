"""Reads, normalises, filters and deduplicates a pair's bitext or a language's own text."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from teachback.config.data import Filters
from teachback.corpus import filters
from teachback.corpus.cleaning import Account, Cleaner
from teachback.corpus.folder import Row, read_lines, write_rows
from teachback.corpus.funnel import Filter, Funnel
from teachback.errors import UserError
from teachback.stages.identifiers import LanguageFilter
from teachback.stages.job import Context, Facts, Job
from teachback.stages.losses import judge_losses
from teachback.stages.raw_text import RawSource


class Prepare(Job):
    languages: list[str]
    sources: list[RawSource]
    held_out: list[Path]
    filters: Filters
    language_filter: LanguageFilter | None
    out: Path

    def run(self, context: Context) -> Facts:
        accounts = {source.name: Account() for source in self.sources}
        write_rows(self.out, self.languages, self._rows(accounts, context))
        total = sum(accounts.values(), Funnel())
        if not total.kept:
            raise UserError(
                f"{self.sources[0].name}: {total}; check its sides, or loosen `filters`"
            )
        return total.counts() | {"sources": {name: each.facts() for name, each in accounts.items()}}

    def _filters(self) -> list[Filter]:
        keys = chain.from_iterable(map(read_lines, self.held_out))
        return [
            *filters.training_filters(self.filters, self.languages, keys),
            *(self.language_filter.filters(self.languages) if self.language_filter else []),
        ]

    def _rows(self, accounts: dict[str, Account], context: Context) -> Iterator[Row]:
        cleaner = Cleaner(self._filters, context.runtime.cores)
        for source in self.sources:
            account = accounts[source.name]
            with context.events.progress(0, "segments") as advance:
                read = source.read(context.scratch, context.events.note)
                yield from cleaner.clean(read, account, advance)
            context.events.note(f"{source.name}: {account}")
            judge_losses(source.name, account, self.filters.max_dropped, context.events)
