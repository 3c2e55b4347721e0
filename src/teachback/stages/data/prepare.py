"""Reads, normalises, filters and deduplicates a pair's bitext or a language's own text."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from teachback.config.base import added
from teachback.config.data import Filters
from teachback.corpus.filters import rules
from teachback.corpus.filters.cleaning import Account, Cleaner, SourceCounts
from teachback.corpus.filters.drop_limits import check_drop_limits
from teachback.corpus.filters.funnel import Counts, Filter, Funnel
from teachback.corpus.folder import Row, read_lines, write_rows
from teachback.corpus.language_id.chosen import LanguageFilter
from teachback.corpus.paragraphs import Paragraphs
from teachback.corpus.portions import Portion, write_portions
from teachback.corpus.sources.amounts import Amount
from teachback.corpus.sources.raw_text import RawSource
from teachback.errors import UserError
from teachback.stages.job import Amounts, Context, Input, Job, Kind, Model, Output, Result, Role


class Prepared(Counts, Result, frozen=True):
    not_metrics = ("sources", "paragraphs")

    sources: dict[str, SourceCounts]
    paragraphs: dict[str, int] = added({})  # by source, the lines that were split into sentences


class Prepare(Job):
    kind = Kind(
        "prepare",
        Role.DATA,
        version=4,
        change="it splits monolingual paragraphs, and drops slipped, broken and unreviewed rows",
    )

    languages: list[str]
    sources: Input[list[RawSource]]
    held_out: Input[list[Path]]
    filters: Filters
    language_filter: Input[Model[LanguageFilter | None]]
    portions: list[Portion] = added([])  # each source's weight and tag, if any has one
    out: Output[Path]

    def run(self, context: Context) -> Prepared:
        accounts = {source.name: Account() for source in self.sources}
        paragraphs: dict[str, int] = {}
        write_rows(self.out, self.languages, self._rows(accounts, paragraphs, context))
        total = sum(accounts.values(), Funnel())
        if not total.kept:
            raise UserError(
                f"{self.sources[0].name}: {total}; check its sides, or loosen `filters`"
            )
        kept = (account.kept for account in accounts.values())
        portions = zip(self.portions, kept, strict=False)
        write_portions(self.out, (x.model_copy(update={"lines": lines}) for x, lines in portions))
        sources = {name: each.counts() for name, each in accounts.items()}
        return Prepared(**dict(total.counts()), sources=sources, paragraphs=paragraphs)

    def make_filters(self) -> list[Filter]:
        return [
            *rules.training_filters(self.filters, self.languages, self._held_out_keys()),
            *(self.language_filter.filters(self.languages) if self.language_filter else []),
        ]

    @property
    def cleans(self) -> list[RawSource]:
        return self.sources

    def amount(self, output: Path, amounts: Amounts) -> Amount:
        return amounts.in_sources(self.sources)

    def splitter(self) -> Paragraphs:
        return Paragraphs(self.languages, self._held_out_keys())

    def _held_out_keys(self) -> set[str]:
        return set(chain.from_iterable(map(read_lines, self.held_out))) - {""}

    def _rows(
        self, accounts: dict[str, Account], paragraphs: dict[str, int], context: Context
    ) -> Iterator[Row]:
        cleaner = Cleaner(self.make_filters, context.runtime.cores)
        for source in self.sources:
            account, splitter = accounts[source.name], self.splitter()
            with context.events.progress(0, "segments") as advance:
                read = splitter.split(source.read(context.scratch, context.events.note))
                yield from cleaner.clean(read, account, advance)
            if splitter.count:
                paragraphs[source.name] = splitter.count
            context.events.note(f"{source.name}: {account}")
            check_drop_limits(source.name, account, self.filters.max_dropped, context.events)
