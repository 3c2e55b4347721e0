"""Reads the glossary that every system is scored with, and that an export ships."""

from pathlib import Path

from teachback.config.languages import Direction
from teachback.corpus.readers.approved import read_glossaries
from teachback.stages.job import Context, Input, Job, Kind, Output, Result, Role
from teachback.translation.approved_text import write_pairs


class TermCounts(Result, frozen=True):
    in_lineage = ("terms",)

    terms: dict[str, int]  # by direction


class ReadGlossary(Job):
    kind = Kind("glossary", Role.DATA, version=1)

    files: Input[list[Path]]  # a folder for each path, glob or URL
    directions: list[Direction]
    out: Output[Path]

    def run(self, context: Context) -> TermCounts:
        paths = [x for folder in self.files for x in sorted(folder.rglob("*")) if x.is_file()]
        terms = read_glossaries(paths, self.directions, context.events.note)
        write_pairs(terms, self.out)
        return TermCounts(terms={str(direction): len(own) for direction, own in terms.items()})
