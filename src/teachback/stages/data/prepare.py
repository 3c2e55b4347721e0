"""Reads, normalises, filters and deduplicates a pair's bitext or a language's own text."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from teachback.config.base import added
from teachback.config.data import Filters
from teachback.corpus.alignment.repair import Move, summary_of
from teachback.corpus.filters import rules
from teachback.corpus.filters.cleaner import Account, Cleaner, SourceCounts
from teachback.corpus.filters.drop_limits import check_drop_limits
from teachback.corpus.filters.funnel import Counts, Filter, Funnel
from teachback.corpus.folder import Portion, Row, read_lines, write_portions, write_rows
from teachback.corpus.language_id.chosen import LanguageFilter
from teachback.corpus.paragraphs import Paragraphs
from teachback.corpus.sources.amounts import Amount
from teachback.corpus.sources.raw_text import RawSource
from teachback.errors import UserError
from teachback.stages.job import Amounts, Context, Input, Job, Kind, Model, Output, Result, Role


class Prepared(Counts, Result, frozen=True):
    not_metrics = ("sources", "paragraphs", "moved")

    sources: dict[str, SourceCounts]
    paragraphs: dict[str, int] = added({})  # by source, the lines that were split into sentences
    moved: dict[str, list[str]] = added({})  # by source, the lines that a repair paired anew


class Prepare(Job):
    kind = Kind(
        "prepare",
        Role.DATA,
        version=5,
        change="it repairs bitext that slips",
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
        moves: dict[str, list[Move]] = {source.name: [] for source in self.sources}
        write_rows(self.out, self.languages, self._rows(accounts, paragraphs, moves, context))
        total = sum(accounts.values(), Funnel())
        if not total.kept:
            raise UserError(
                f"{self.sources[0].name}: {total}; check its sides, or loosen `filters`"
            )
        kept = (account.kept for account in accounts.values())
        portions = zip(self.portions, kept, strict=False)
        write_portions(self.out, (x.model_copy(update={"lines": lines}) for x, lines in portions))
        sources = {name: each.counts() for name, each in accounts.items()}
        moved = {name: list(map(str, own)) for name, own in moves.items() if own}
        return Prepared(**dict(total.counts()), sources=sources, paragraphs=paragraphs, moved=moved)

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
        self,
        accounts: dict[str, Account],
        paragraphs: dict[str, int],
        moves: dict[str, list[Move]],
        context: Context,
    ) -> Iterator[Row]:
        cleaner = Cleaner(self.make_filters, context.runtime.cores)
        for source in self.sources:
            account, own_moves, splitter = (
                accounts[source.name],
                moves[source.name],
                self.splitter(),
            )
            with context.events.progress(0, "segments") as advance:
                read = source.read(context.scratch, context.events.note, moved=own_moves.append)
                yield from cleaner.clean(splitter.split(read), account, advance)
            if own_moves:
                context.events.warn(f"{source.name}: {summary_of(own_moves)}")
            if splitter.count:
                paragraphs[source.name] = splitter.count
            context.events.note(f"{source.name}: {account}")
            check_drop_limits(source.name, account, self.filters.max_dropped, context.events)
