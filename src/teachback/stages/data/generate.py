"""Writes one source of the demo's text."""

from pathlib import Path

from teachback.config.sources import CldrPart
from teachback.corpus.folder import write_lines
from teachback.corpus.sources.amounts import Amount
from teachback.stages.job import Amounts, Context, Job, Kind, Output, Result, Role

_PHRASE_CHARACTERS = 35


def phrases(lines: int) -> Amount:
    return Amount(lines, lines * _PHRASE_CHARACTERS)


class Generated(Result, frozen=True):
    lines: int


class Generate(Job):
    kind = Kind("generate", Role.DATA, version=1)

    part: CldrPart
    lines: int
    babel_version: str  # its CLDR data is this stage's input
    out: Output[dict[str, Path]]

    def amount(self, output: Path, amounts: Amounts) -> Amount:
        return phrases(self.lines)

    def run(self, context: Context) -> Generated:
        from teachback.corpus.sources.cldr import generate_phrases

        rows = generate_phrases(list(self.out), self.part, self.lines)
        for (language, folder), column in zip(
            self.out.items(), zip(*rows, strict=True), strict=True
        ):
            write_lines(folder / f"phrases.{language}", column)
        return Generated(lines=self.lines)
