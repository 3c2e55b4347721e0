"""Draws half of a bitext, for a point of the learning curve."""

from itertools import chain, islice
from pathlib import Path

from teachback.config.languages import Pair
from teachback.corpus.folder import count_rows, read_portions, read_rows, write_portions, write_rows
from teachback.corpus.samples import sample
from teachback.corpus.sources.amounts import Amount
from teachback.stages.job import Amounts, Context, Input, Job, Kind, Output, Result, Role


class Halved(Result, frozen=True):
    in_lineage = ("pairs",)

    pairs: int


class Halve(Job):
    kind = Kind("halve", Role.DATA, version=1)

    pair: Pair
    bitext: Input[Path]
    seed: int
    out: Output[Path]

    def amount(self, output: Path, amounts: Amounts) -> Amount:
        return amounts.of(self.bitext) * 0.5

    def run(self, context: Context) -> Halved:
        """Sources with a weight or a tag of their own are halved apart, and keep it."""
        languages = self.pair.languages
        rows, halves, portions = read_rows(self.bitext, languages), [], []
        for portion in read_portions(self.bitext):
            lines = portion.lines or count_rows(self.bitext, languages[0])
            half = (lines + 1) // 2
            halves.append(sample(islice(rows, lines), lines, half, self.seed))
            portions.append(portion.model_copy(update={"lines": half}))
        pairs = write_rows(self.out, languages, chain.from_iterable(halves))
        write_portions(self.out, portions)
        return Halved(pairs=pairs)
