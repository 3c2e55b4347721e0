"""Fixes a pair's dev and test sets, and lists their sentences for every `prepare` to remove."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import chain, islice
from pathlib import Path

from teachback.config.base import Settings, added
from teachback.config.languages import Direction, Pair
from teachback.corpus.alignment.slips import SLIPPED
from teachback.corpus.filters.cleaner import Account, SourceCounts
from teachback.corpus.folder import Row, write_lines, write_rows
from teachback.corpus.normalisation import decode_entities, matching_key, normalise, on_one_line
from teachback.corpus.readers.segments import BLANK, INCOMPLETE, Segment
from teachback.corpus.samples import batched
from teachback.corpus.scored_sets import MAIN_TEST_SET, write_test_set
from teachback.corpus.sources.amounts import Amount
from teachback.corpus.sources.raw_text import RawFiles, RawSource
from teachback.corpus.training_text import TrainingText
from teachback.errors import UserError
from teachback.stages.data.split import DrawnSets
from teachback.stages.job import Amounts, Context, Input, Job, Kind, Output, Result, Role

RELIABLE_DEV_LINES = 200
# Neighbouring lines share names and phrases, which would flatter a combiner that had seen some.
_BLOCK_LINES = 50
_MOST_ESCAPED = 0.05  # the share of a set's lines with entities that passes without a warning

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


class OutsideModel(Settings):
    name: str
    folder: Path | None = None  # None for a pretrained model, which never lists its text
    is_parent: bool  # whether training starts from it


class HeldOutLines(Result, frozen=True):
    not_metrics = ("sources",)

    dev: int
    combiner_dev: int
    kept_out_dev: int
    tests: dict[str, int]  # by set/direction
    sources: dict[str, SourceCounts]
    dev_in_tests: int = added(0)
    kept_in_other_tests: int = added(0)
    # Lines that an outside model was trained on: left out, by set; and left in dev.
    seen: dict[str, int] = added({})
    seen_in_dev: int = added(0)
    seen_by: list[str] = added([])
    unknown: list[str] = added([])  # the outside models whose training text is not all known


class HoldOut(Job):
    """The text is not filtered or normalised: references stay as their authors wrote them."""

    kind = Kind(
        "held_out",
        Role.DATA,
        version=4,
        change="dev leaves out the sentences of other pairs' test sets",
    )

    pair: Pair
    dev: Input[list[RawSource]]
    tests: Input[dict[str, list[ScoredText]]]
    split: Input[Path | None]  # for whichever of dev and test has no source
    # Of the pairs that share a language with it. One teacher is chosen on every pair's dev.
    other_tests: Input[list[ScoredText]] = added([])
    other_splits: Input[list[Path]] = added([])
    models: Input[list[OutsideModel]] = added([])
    kept_out_share: float
    seed: int
    out: Output[HeldOutSets]

    @property
    def given(self) -> list[ScoredText]:
        dev = (ScoredText(source=each, direction=None, references=[]) for each in self.dev)
        return [*dev, *chain.from_iterable(self.tests.values())]

    def amount(self, output: Path, amounts: Amounts) -> Amount:
        drawn = amounts.of(self.split) if self.split else Amount()
        if output == self.out.tests:
            given = amounts.in_sources(x.source for texts in self.tests.values() for x in texts)
            return given if MAIN_TEST_SET in self.tests else given + drawn
        dev = amounts.in_sources(self.dev) if self.dev else drawn
        return dev if output == self.out.dev else dev * self.kept_out_share

    def run(self, context: Context) -> HeldOutLines:
        accounts: dict[str, Account] = defaultdict(Account)
        dev_versions = [
            each for source in self.dev for each in self._read(source, [], accounts, context)
        ] or self._drawn("dev")
        languages = self.pair.languages
        whole_dev = [tuple(each[language][0] for language in languages) for each in dev_versions]
        whole_tests = self._tests(accounts, context)
        test_keys = _keys(row for rows in whole_tests.values() for row in rows)
        keys = test_keys | _keys(texts for each in dev_versions for texts in each.values())
        write_lines(self.out.sentences, sorted(keys))

        every_test = test_keys | self._other_test_keys(context)
        # Another dev set would retrain the models that the user has kept.
        if not (own_dev := _without(whole_dev, test_keys if context.is_kept else every_test)):
            raise UserError(
                f"data.pairs.{self.pair}: every dev line is also a test line, of this pair or "
                "another, and models must not be chosen on those; give another `dev`, or remove it "
                "to have one drawn"
            )
        seen, unknown = self._seen(keys)
        by_any = set[str]().union(*seen.values())
        # Only parents change dev, so that adding a row to the tables retrains nothing.
        by_parents = set[str]().union(*(seen[model] for model in seen if model.is_parent))
        dev = _without(own_dev, by_parents)
        kept_out, rest = (_without(rows, by_parents) for rows in self._set_aside(own_dev))
        tests = {key: _without(rows, by_any) for key, rows in whole_tests.items()}
        seen_by = list(dict.fromkeys(model.name for model in seen))
        sizes = {f"{name}/{direction}": len(rows) for (name, direction), rows in tests.items()}
        if empty := [name for name, size in {"dev": len(kept_out), **sizes}.items() if not size]:
            raise UserError(
                f"data.pairs.{self.pair}: every line of {empty[0]} was in the training text of "
                f"{', '.join(seen_by)}; give sets that it has not seen, such as its own"
            )
        if len(kept_out) < RELIABLE_DEV_LINES:
            context.events.warn(
                f"{self.pair} has {len(dev)} dev lines; with under {RELIABLE_DEV_LINES}, "
                "the choice of the final system is noisy"
            )

        for (name, direction), rows in tests.items():
            write_test_set(self.out.tests, name, direction, rows)
        left_out = {"dev": len(own_dev) - len(dev)} | {
            f"{name}/{direction}": len(rows) - len(tests[name, direction])
            for (name, direction), rows in whole_tests.items()
        }
        result = HeldOutLines(
            dev=write_rows(self.out.dev, languages, dev),
            combiner_dev=write_rows(
                self.out.combiner_dev, languages, _without(rest, _keys(kept_out))
            ),
            kept_out_dev=write_rows(self.out.kept_out_dev, languages, kept_out),
            tests=sizes,
            sources={name: account.counts() for name, account in accounts.items()},
            dev_in_tests=len(whole_dev) - len(own_dev),
            kept_in_other_tests=len(own_dev) - len(_without(own_dev, every_test)),
            seen={name: count for name, count in left_out.items() if count},
            seen_in_dev=len(kept_out) - len(_without(kept_out, by_any)),
            seen_by=seen_by,
            unknown=unknown,
        )
        for caveat in self.caveats(result):
            context.events.note(caveat)
        return result

    def caveats(self, result: HeldOutLines) -> list[str]:
        found, models = [], ", ".join(result.seen_by)
        if result.dev_in_tests:
            found.append(
                f"{self.pair}: {result.dev_in_tests:,} dev lines were also in a test set, "
                "and are left out of dev."
            )
        if result.kept_in_other_tests:
            found.append(
                f"{self.pair}: the kept models were chosen on {result.kept_in_other_tests:,} lines "
                "of another pair's test set; `teachback keep --undo` trains them without."
            )
        if result.seen:
            sizes = {"dev": result.dev, **result.tests}
            counts = (f"{n:,} of {n + sizes[x]:,} in {x}" for x, n in result.seen.items())
            found.append(
                f"{self.pair}: lines that {models} was trained on are left out: "
                f"{', '.join(counts)}."
            )
        if result.seen_in_dev:
            found.append(
                f"{self.pair}: {models} was trained on {result.seen_in_dev:,} of the dev lines, "
                "so compare it on test."
            )
        return found + [
            f"The training text of {name} is wholly or partly unknown, and may hold test lines."
            for name in result.unknown
        ]

    def _other_test_keys(self, context: Context) -> set[str]:
        keys = _keys(row for path in self.other_splits for row in DrawnSets.read(path).test)
        for text in self.other_tests:
            for segment in text.source.read(context.scratch, beside=text.references):
                keys |= _keys([segment.texts, *(segment.alternatives or {}).values()])
        return keys

    def _seen(self, keys: Set[str]) -> tuple[dict[OutsideModel, set[str]], list[str]]:
        """The keys that each outside model was trained on, and the models that may know more."""
        seen, unknown = {}, []
        for model in self.models:
            text = TrainingText.of(model.folder) if model.folder else None
            if text and (found := text.among(keys)):
                seen[model] = found
            if not (text and text.is_complete):
                unknown.append(model.name)
        return seen, list(dict.fromkeys(unknown))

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
        account, escaped = accounts[source.name], 0
        languages = [*source.languages, *(files.languages[0] for files in references)]
        for segment in source.read(context.scratch, context.events.note, references):
            if reason := reason_to_skip(segment):
                account.drop(segment, reason)
                continue
            versions = {each: (segment.alternatives or {}).get(each, ()) for each in languages}
            for language, text in reversed(list(zip(languages, segment.texts, strict=True))):
                versions[language] = (text, *versions[language])
            account.kept += 1
            escaped += any(decode_entities(text) != text for text in segment.texts)
            yield {each: tuple(map(on_one_line, texts)) for each, texts in versions.items()}
        if account.dropped:
            context.events.note(f"{source.name}: {account}")
        if escaped > _MOST_ESCAPED * account.kept:
            context.events.warn(
                f"{source.name}: {escaped:,} lines have entities such as &apos;. They are scored "
                "as they are, but models write plain characters; unescape the file"
            )

    def _drawn(self, part: str) -> list[Versions]:
        assert self.split
        sets = DrawnSets.read(self.split)
        return [
            {language: (text,) for language, text in zip(sets.languages, row, strict=True)}
            for row in getattr(sets, part)
        ]

    def _set_aside(self, dev: list[Row]) -> tuple[list[Row], list[Row]]:
        wanted = max(RELIABLE_DEV_LINES, round(self.kept_out_share * len(dev)))
        blocks = list(batched(range(len(dev)), _BLOCK_LINES))
        random.Random(self.seed).shuffle(blocks)
        chosen = set(islice(chain.from_iterable(blocks), wanted))
        return (
            [row for line, row in enumerate(dev) if line in chosen],
            [row for line, row in enumerate(dev) if line not in chosen],
        )


def reason_to_skip(segment: Segment) -> str | None:
    """Further references may have gaps. A short slip stays, as it does in published scores."""
    if segment.fault in (None, INCOMPLETE, SLIPPED) and all(map(normalise, segment.texts[:2])):
        return None
    return segment.fault or BLANK


def _without(rows: Iterable[Row], keys: Set[str]) -> list[Row]:
    return [row for row in rows if keys.isdisjoint(_keys([row]))]


def _keys(rows: Iterable[Row]) -> set[str]:
    return {matching_key(text) for row in rows for text in row} - {""}
