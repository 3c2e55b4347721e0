"""Draws dev and test for a pair that lacks one, once. Later data changes neither."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from teachback.config.data import Filters
from teachback.corpus.drawing import draw_dev_and_test
from teachback.corpus.filters import rules
from teachback.corpus.filters.cleaning import Account, Cleaner
from teachback.corpus.normalisation import matching_key
from teachback.corpus.readers.segments import Segment
from teachback.corpus.sources.raw_text import RawSource
from teachback.errors import UserError
from teachback.files import file_digest
from teachback.stages.job import Context, Input, Job, Kind, Output, Result, Role


class Drawn(Result, frozen=True):
    lines: int  # in each set


class Split(Job):
    kind = Kind("split", Role.DATA, version=1)

    train: Input[list[RawSource]]
    given: Input[list[RawSource]]  # the dev or test sets that the pair does have
    filters: Filters
    lines: int
    seed: int
    out: Output[Path]  # its name has the seed and the size, so that changing either draws anew

    @property
    def frozen_outputs(self) -> list[Path]:
        return [self.out]

    def run(self, context: Context) -> Drawn:
        if not self.out.exists():
            self._draw(context)
        split = json.loads(self.out.read_bytes())
        context.events.note(f"{len(split['dev']):,} lines a set, frozen in {self.out}")
        return Drawn(lines=len(split["dev"]))

    def _draw(self, context: Context) -> None:
        def read(sources: list[RawSource]) -> Iterator[Segment]:
            return chain.from_iterable(source.read(context.scratch) for source in sources)

        languages = self.train[0].languages
        keys = (matching_key(text) for segment in read(self.given) for text in segment.texts)
        cleaner = Cleaner(partial(rules.training_filters, self.filters, languages, set(keys)))
        account = Account()
        dev, test = draw_dev_and_test(
            cleaner.clean(read(self.train), account), self.lines, self.seed
        )
        if not dev:
            raise UserError(
                f"{self.train[0].name}: {account}, too few to draw dev and test from; add text"
            )

        drawn = context.scratch / self.out.name
        split = {"format": 1, "languages": languages, "dev": dev, "test": test}
        drawn.write_text(json.dumps(split, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
        if context.locked.get(self.out) not in (None, file_digest(drawn, "md5")):
            raise UserError(
                f"{self.out} is not here, and today's text would give other sets than dvc.lock's. "
                f"Get it with `dvc pull {self.out}`, or draw new ones by changing data.seed"
            )
        drawn.replace(self.out)
