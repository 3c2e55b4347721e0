"""Writes one source of the demo's text."""

from pathlib import Path

from teachback.config.sources import CldrPart
from teachback.corpus.folder import write_lines
from teachback.stages.job import Context, Facts, Job


class Generate(Job):
    part: CldrPart
    lines: int
    babel_version: str  # its CLDR data is this stage's input
    out: dict[str, Path]

    def run(self, context: Context) -> Facts:
        from teachback.corpus.cldr import generate_phrases

        rows = generate_phrases(list(self.out), self.part, self.lines)
        for (language, folder), column in zip(
            self.out.items(), zip(*rows, strict=True), strict=True
        ):
            write_lines(folder / f"phrases.{language}", column)
        return {"lines": self.lines}
