"""Fixes a pair's dev and test sets, and lists their sentences for every `prepare` to remove."""

import random
from pathlib import Path

from teachback.config.base import Settings
from teachback.config.languages import Pair
from teachback.corpus import filters
from teachback.corpus.folder import Row, write_lines, write_rows
from teachback.corpus.normalisation import matching_key, normalise
from teachback.corpus.reading import read_sources
from teachback.errors import UserError
from teachback.stages.job import Context, Facts, Job

RELIABLE_DEV_LINES = 200


class HeldOutSets(Settings):
    dev: Path
    combiner_dev: Path  # the part of dev that the combiner trains on
    kept_out_dev: Path  # the part that nothing trains on
    test: Path
    sentences: Path  # the matching keys of dev and test


class HoldOut(Job):
    """The text is not filtered or normalised: references stay as their authors wrote them."""

    pair: Pair
    dev: list[list[Path]]
    test: list[list[Path]]
    kept_out_share: float
    seed: int
    out: HeldOutSets

    def run(self, context: Context) -> Facts:
        dev, dev_skipped = self._read("dev", self.dev, context)
        test, test_skipped = self._read("test", self.test, context)
        kept_out, rest = self._split(dev)
        if len(kept_out) < RELIABLE_DEV_LINES:
            context.events.warn(
                f"{self.pair} has {len(dev)} dev lines; with under {RELIABLE_DEV_LINES}, "
                "the choice of the final system is noisy"
            )
        for_combiner = list(
            filters.Funnel().apply([filters.held_out(_keys(kept_out + test))], rest)
        )

        languages = self.pair.languages
        write_lines(self.out.sentences, _keys(dev + test))
        return {
            "dev": write_rows(self.out.dev, languages, dev),
            "combiner_dev": write_rows(self.out.combiner_dev, languages, for_combiner),
            "kept_out_dev": write_rows(self.out.kept_out_dev, languages, kept_out),
            "test": write_rows(self.out.test, languages, test),
            "skipped": {"dev": dev_skipped, "test": test_skipped},
        }

    def _read(
        self, name: str, sources: list[list[Path]], context: Context
    ) -> tuple[list[Row], int]:
        rows = list(read_sources(sources))
        complete = [row for row in rows if all(map(normalise, row))]
        if not complete:
            raise UserError(f"data.pairs.{self.pair}.{name} has no line with text on both sides")
        if skipped := len(rows) - len(complete):
            context.events.note(f"skipped {skipped} {name} lines that have a blank side")
        return complete, skipped

    def _split(self, dev: list[Row]) -> tuple[list[Row], list[Row]]:
        wanted = max(RELIABLE_DEV_LINES, round(self.kept_out_share * len(dev)))
        chosen = set(random.Random(self.seed).sample(range(len(dev)), min(len(dev), wanted)))
        return (
            [row for line, row in enumerate(dev) if line in chosen],
            [row for line, row in enumerate(dev) if line not in chosen],
        )


def _keys(rows: list[Row]) -> list[str]:
    return sorted({matching_key(text) for row in rows for text in row})
