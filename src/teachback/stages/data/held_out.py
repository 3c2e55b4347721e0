"""Fixes a pair's dev and test sets, and lists their sentences for every `prepare` to remove."""

import json
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from teachback.config.base import Settings
from teachback.config.languages import Direction, Pair
from teachback.corpus.filters.cleaning import Account, SourceCounts
from teachback.corpus.folder import Row, write_lines, write_rows
from teachback.corpus.normalisation import matching_key, normalise, on_one_line
from teachback.corpus.readers.segments import BLANK, INCOMPLETE
from teachback.corpus.scored_sets import MAIN_TEST_SET, write_test_set
from teachback.corpus.sources.raw_text import RawFiles, RawSource
from teachback.stages.job import Context, Input, Job, Kind, Output, Result, Role

RELIABLE_DEV_LINES = 200

# Each language's versions of one segment: the first, then any further references.
Versions = dict[str, Row]


class HeldOutSets(Settings):
    dev: Path
    combiner_dev: Path  # the part of dev that the combiner trains on
    kept_out_dev: Path  # the part that nothing trains on
    tests: Path
    sentences: Path  # the matching keys of dev and every test set


class ScoredText(Settings):
    source: RawSource
    direction: Direction | None  # None serves both
    references: list[RawFiles]


class HeldOutLines(Result, frozen=True):
    not_metrics = ("sources",)

    dev: int
    combiner_dev: int
    kept_out_dev: int
    tests: dict[str, int]  # by set/direction
    sources: dict[str, SourceCounts]


class HoldOut(Job):
    """The text is not filtered or normalised: references stay as their authors wrote them."""

    kind = Kind("held_out", Role.DATA, version=1)

    pair: Pair
    dev: Input[list[RawSource]]
    tests: Input[dict[str, list[ScoredText]]]
    split: Input[Path | None]  # for whichever of dev and test has no source
    kept_out_share: float
    seed: int
    out: Output[HeldOutSets]

    def run(self, context: Context) -> HeldOutLines:
        accounts: dict[str, Account] = defaultdict(Account)
        dev_versions = [
            each for source in self.dev for each in self._read(source, [], accounts, context)
        ] or self._drawn("dev")
        dev = [
            tuple(each[language][0] for language in self.pair.languages) for each in dev_versions
        ]
        tests = self._tests(accounts, context)
        test_keys = _keys(row for rows in tests.values() for row in rows)

        kept_out, rest = self._set_aside(dev)
        if len(kept_out) < RELIABLE_DEV_LINES:
            context.events.warn(
                f"{self.pair} has {len(dev)} dev lines; with under {RELIABLE_DEV_LINES}, "
                "the choice of the final system is noisy"
            )
        unseen = _keys(kept_out) | test_keys
        for_combiner = [row for row in rest if unseen.isdisjoint(_keys([row]))]

        for (name, direction), rows in tests.items():
            write_test_set(self.out.tests, name, direction, rows)
        dev_keys = _keys(texts for each in dev_versions for texts in each.values())
        write_lines(self.out.sentences, sorted(dev_keys | test_keys))
        languages = self.pair.languages
        return HeldOutLines(
            dev=write_rows(self.out.dev, languages, dev),
            combiner_dev=write_rows(self.out.combiner_dev, languages, for_combiner),
            kept_out_dev=write_rows(self.out.kept_out_dev, languages, kept_out),
            tests={f"{name}/{direction}": len(rows) for (name, direction), rows in tests.items()},
            sources={name: account.counts() for name, account in accounts.items()},
        )

    def _tests(
        self, accounts: dict[str, Account], context: Context
    ) -> dict[tuple[str, Direction], list[Row]]:
        """Rows of a source and its references."""
        parts = [
            (
                name,
                text.direction,
                list(self._read(text.source, text.references, accounts, context)),
            )
            for name, texts in self.tests.items()
            for text in texts
        ]
        if MAIN_TEST_SET not in self.tests:
            parts.insert(0, (MAIN_TEST_SET, None, self._drawn("test")))
        tests: dict[tuple[str, Direction], list[Row]] = defaultdict(list)
        for name, only, segments in parts:
            for direction in [only] if only else self.pair.directions:
                rows = [(each[direction.source][0], *each[direction.target]) for each in segments]
                tests[name, direction] += rows
        return tests

    def _read(
        self,
        source: RawSource,
        references: Sequence[RawFiles],
        accounts: dict[str, Account],
        context: Context,
    ) -> Iterator[Versions]:
        account = accounts[source.name]
        languages = [*source.languages, *(files.languages[0] for files in references)]
        for segment in source.read(context.scratch, context.events.note, references):
            is_whole = all(map(normalise, segment.texts[:2]))  # further references may have gaps
            if segment.fault not in (None, INCOMPLETE) or not is_whole:
                account.drop(segment, segment.fault or BLANK)
                continue
            versions = {each: (segment.alternatives or {}).get(each, ()) for each in languages}
            for language, text in reversed(list(zip(languages, segment.texts, strict=True))):
                versions[language] = (text, *versions[language])
            account.kept += 1
            yield {each: tuple(map(on_one_line, texts)) for each, texts in versions.items()}
        if account.dropped:
            context.events.note(f"{source.name}: {account}")

    def _drawn(self, part: str) -> list[Versions]:
        assert self.split
        split = json.loads(self.split.read_bytes())
        return [
            {language: (text,) for language, text in zip(split["languages"], row, strict=True)}
            for row in split[part]
        ]

    def _set_aside(self, dev: list[Row]) -> tuple[list[Row], list[Row]]:
        wanted = max(RELIABLE_DEV_LINES, round(self.kept_out_share * len(dev)))
        chosen = set(random.Random(self.seed).sample(range(len(dev)), min(len(dev), wanted)))
        return (
            [row for line, row in enumerate(dev) if line in chosen],
            [row for line, row in enumerate(dev) if line not in chosen],
        )


def _keys(rows: Iterable[Row]) -> set[str]:
    return {matching_key(text) for row in rows for text in row} - {""}
