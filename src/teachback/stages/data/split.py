"""Draws dev and test for a pair that lacks one, once. Those rows then follow their source."""

import hashlib
import json
from collections.abc import Iterator
from functools import partial
from itertools import chain, groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from teachback.config.base import added
from teachback.config.data import Filters
from teachback.corpus.dev_test_split import draw_dev_and_test, is_word_list
from teachback.corpus.drawn_rows import DrawnRow, follow
from teachback.corpus.filters import rules
from teachback.corpus.filters.cleaner import Account, Cleaner
from teachback.corpus.filters.funnel import first_fault
from teachback.corpus.folder import Row
from teachback.corpus.normalisation import matching_key
from teachback.corpus.readers.segments import DOUBTFUL, Segment
from teachback.corpus.sources.amounts import Amount
from teachback.corpus.sources.raw_text import RawSource
from teachback.errors import UserError
from teachback.files import write_if_changed
from teachback.stages.job import Amounts, Context, Input, Job, Kind, Output, Result, Role

_DRAW_AGAIN = "draw new ones by changing data.seed"
_ROWS_THAT_SHOW_A_WORD_LIST = 10_000


class DrawnSets(BaseModel, frozen=True):
    """The stage's output, which it also reads when it runs again."""

    format: Literal[1] = 1
    languages: list[str]
    dev: list[Row]
    test: list[Row]
    # By set, every row that was drawn. None until they have been followed once.
    rows: dict[str, list[DrawnRow]] | None = added(None)

    @classmethod
    def read(cls, path: Path) -> "DrawnSets":
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError:
            raise UserError(
                f"{path} is damaged; `dvc checkout --force {path}` restores it"
            ) from None

    @property
    def parts(self) -> dict[str, list[DrawnRow]]:
        sets = {"dev": self.dev, "test": self.test}
        return self.rows or {x: [DrawnRow(drawn=row, now=row) for row in sets[x]] for x in sets}

    def as_json(self) -> str:
        return json.dumps(self.model_dump(), ensure_ascii=False, indent=1) + "\n"


class Drawn(Result, frozen=True):
    lines: int  # drawn for each set
    # Since then, by set.
    corrected: dict[str, int] = added({})
    removed: dict[str, int] = added({})


class Split(Job):
    kind = Kind(
        "split",
        Role.DATA,
        version=4,
        change="it reads slipped bitext as repaired; existing sets stay",
    )

    train: Input[list[RawSource]]
    given: Input[list[RawSource]]  # the dev or test sets that the pair does have
    earlier: Input[list[Path]] = added([])  # other pairs' draws, which this one joins
    train_only: dict[str, bool] = added({})  # by name, the sources that say whether they are
    follows: bool = added(True)  # not for a variant with other bitext: it has the base's sets
    filters: Filters
    lines: int
    seed: int
    out: Output[Path]  # its name has the seed and the size, so that changing either draws anew

    @staticmethod
    def file_name(pair: object, seed: int, lines: int) -> str:
        return f"{pair}-seed{seed}-lines{lines}.json"

    @property
    def frozen_outputs(self) -> list[Path]:
        return [self.out]

    def amount(self, output: Path, amounts: Amounts) -> Amount:
        """Of each set."""
        return (amounts.in_sources(self.train) * 0.1).at_most(self.lines)

    def run(self, context: Context) -> Drawn:
        if not self.out.exists():
            sets = self._draw(context)
        elif self.follows:
            sets = self._follow(DrawnSets.read(self.out), context)
        else:
            sets = DrawnSets.read(self.out)
            context.events.note("this variant has other bitext, and keeps the base's sets")
        write_if_changed(self.out, sets.as_json())

        parts = sets.parts.items()
        result = Drawn(
            lines=len(sets.parts["dev"]),
            corrected={x: sum(r.now not in (None, r.drawn) for r in rows) for x, rows in parts},
            removed={x: sum(not r.now for r in rows) for x, rows in parts},
        )
        context.events.note(f"{result.lines:,} lines a set, drawn once and kept in {self.out}")
        for caveat in self.caveats(result):
            context.events.warn(caveat)
        return result

    def caveats(self, result: Drawn) -> list[str]:
        return [
            f"{'-'.join(self._languages)} {part}: since they were drawn, {corrected:,} lines have "
            f"been corrected in their source and {result.removed[part]:,} removed."
            for part, corrected in result.corrected.items()
            if corrected or result.removed[part]
        ]

    @property
    def _languages(self) -> list[str]:
        return self.train[0].languages

    def _draw(self, context: Context) -> DrawnSets:
        keys = (matching_key(x) for segment in _read(self.given, context) for x in segment.texts)
        cleaner = Cleaner(partial(rules.training_filters, self.filters, self._languages, set(keys)))
        others, account = list(map(DrawnSets.read, self.earlier)), Account()
        dev, test = draw_dev_and_test(
            cleaner.clean(self._to_draw_from(context), account),
            self.lines,
            self.seed,
            dev_keys={matching_key(x) for each in others for row in each.dev for x in row},
            test_keys={matching_key(x) for each in others for row in each.test for x in row},
        )
        if not (dev and test):
            raise UserError(
                f"{self.train[0].name}: {account}, too few to draw dev and test from; add text, "
                "or set `train_only` to false on a source that was left out"
            )

        drawn = DrawnSets(languages=self._languages, dev=dev, test=test)
        sets = self._follow(drawn, context)
        digests = [hashlib.md5(x.as_json().encode(), usedforsecurity=False) for x in (drawn, sets)]
        if context.locked.get(self.out) not in (None, *(x.hexdigest() for x in digests)):
            raise UserError(
                f"{self.out} is not here, and today's text would give other sets than dvc.lock's. "
                f"Get it with `dvc pull {self.out}`, or {_DRAW_AGAIN}"
            )
        return sets

    def _to_draw_from(self, context: Context) -> Iterator[Segment]:
        """Word lists only where there is nothing else, since terms are then what it translates."""
        sources = [each for each in self.train if not self.train_only.get(each.name)]
        has_sentences, word_lists = False, []
        for source in sources:
            for _, of_one_file in groupby(source.read(context.scratch), attrgetter("where")):
                # A corrected translation of ours is no fair reference, and is wanted in training.
                is_asked_for = source.name in self.train_only
                segments = (x for x in of_one_file if is_asked_for or not x.is_reviewed)
                first = list(islice(segments, _ROWS_THAT_SHOW_A_WORD_LIST))
                rows = [each.texts for each in first if not each.fault]
                if not is_asked_for and is_word_list(rows):
                    word_lists.append(first[0].where.rpartition(",")[0])
                else:
                    has_sentences = has_sentences or bool(rows)
                    yield from chain(first, segments)
        if word_lists and has_sentences:
            context.events.note(f"word lists are only trained on: {'; '.join(word_lists)}")
        elif word_lists:
            context.events.warn("the bitext has only word lists, so dev and test are words too")
            yield from _read(sources, context)

    def _follow(self, sets: DrawnSets, context: Context) -> DrawnSets:
        """A row that is as it was drawn stays, whatever the filters are today."""
        filters, cleaner = rules.quality_filters(self.filters, self._languages), Cleaner(list)
        read = (
            x._replace(fault=None) if x.fault == DOUBTFUL else x for x in _read(self.train, context)
        )
        by_file = groupby(read, attrgetter("where"))
        old_dev, old_test = sets.parts.values()
        followed = follow(
            old_dev + old_test,
            ((name, cleaner.clean(segments, Account())) for name, segments in by_file),
            is_fit=lambda row: not first_fault(filters, row),
        )
        if not followed:
            context.events.warn(
                f"{self.train[0].name} has none of the lines that were drawn for dev and test. "
                f"They stay as they were; or {_DRAW_AGAIN}"
            )
            return sets
        rows = {"dev": followed[: len(old_dev)], "test": followed[len(old_dev) :]}
        dev, test = ([each.now for each in part if each.now] for part in rows.values())
        if not (dev and test):
            raise UserError(
                f"{self.train[0].name}: every line that was drawn for {'test' if dev else 'dev'} "
                f"has been removed; put them back, or {_DRAW_AGAIN}"
            )
        return DrawnSets(languages=sets.languages, dev=dev, test=test, rows=rows)


def _read(sources: list[RawSource], context: Context) -> Iterator[Segment]:
    return chain.from_iterable(source.read(context.scratch) for source in sources)
