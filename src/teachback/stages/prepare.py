"""Reads, normalises, filters and deduplicates a pair's bitext or a language's own text."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from teachback.config.data import Filters
from teachback.corpus import filters
from teachback.corpus.cleaning import DUPLICATE, Account, Cleaner
from teachback.corpus.folder import Row, read_lines, write_rows
from teachback.corpus.funnel import Filter, Funnel
from teachback.corpus.language_id import WRONG_LANGUAGE
from teachback.corpus.readers import segments
from teachback.errors import UserError
from teachback.stages.identifiers import LanguageFilter
from teachback.stages.job import Context, Facts, Job
from teachback.stages.raw_text import RawSource

_WARN_FROM = 0.1
_FEWEST_LOSSES_TO_STOP = 10
# What to change if a filter is wrong about the text. Any other loss is a plain fact.
_REMEDIES = {
    filters.TOO_LONG: "split it into sentences, or raise filters.max_characters",
    filters.LENGTH_RATIO: "check that its sides are aligned, or raise filters.max_length_ratio",
    filters.COPY: "check its columns, or set filters.copies to false",
    filters.MARKUP: "strip the markup, or set filters.markup to false",
    filters.WRONG_SCRIPT: "check its sides, or list the language's scripts in filters.scripts",
    segments.MALFORMED: "check its `format` and `quoting`",
    segments.UNDECODABLE: "check its `encoding`",
    WRONG_LANGUAGE: "list that language in language_id.accept, or choose another identifier",
}
_UNREMARKABLE = (segments.BLANK, DUPLICATE)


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
        return [
            *filters.quality_filters(self.filters, self.languages),
            filters.held_out(chain.from_iterable(map(read_lines, self.held_out))),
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
            self._judge_losses(source.name, account, context)

    def _judge_losses(self, name: str, account: Account, context: Context) -> None:
        by_filter: dict[str, Counter[str]] = {}
        for reason, count in account.dropped.items():
            kind = WRONG_LANGUAGE if reason.startswith(WRONG_LANGUAGE) else reason
            by_filter.setdefault(kind, Counter())[reason] = count
        for kind, counts in by_filter.items():
            share, ((reason, _),) = counts.total() / account.read, counts.most_common(1)
            if kind in _UNREMARKABLE or share < min(_WARN_FROM, self.filters.max_dropped):
                continue
            finding = (
                f"{name} loses {share:.0%} as {'mostly ' * (len(counts) > 1)}{reason!r}, "
                f"first at {account.examples[reason][0]['place']}"
            )
            if kind in _REMEDIES:
                finding += f". If that is wrong, {_REMEDIES[kind]}"
                if (
                    1 > self.filters.max_dropped <= share
                    and counts.total() >= _FEWEST_LOSSES_TO_STOP
                ):
                    raise UserError(f"{finding}. To go on as it is, raise filters.max_dropped")
            context.events.warn(finding)
