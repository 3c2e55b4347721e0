"""Reads files as a stage does."""

import os
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from teachback.config.sources import Limits, Reading
from teachback.corpus.normalisation import normalise
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.segments import Request
from teachback.corpus.readers.sources import SourceSide, read_source

ROWS = [("Good morning", "Ina kwana"), ("NA", "null"), ('He said, "no"; twice', "Ya ce a'a ɗaya")]


@dataclass
class Result:
    segments: list
    notes: list

    @property
    def rows(self):
        return [tuple(map(normalise, each.texts)) for each in self.segments if not each.fault]

    @property
    def faults(self):
        return [(each.fault, each.number) for each in self.segments if each.fault]


def put(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@contextmanager
def piped(text):
    """A path such as the shell's <(command) gives."""
    reader, writer = os.pipe()
    with os.fdopen(writer, "w", encoding="utf-8") as file:
        file.write(text)
    with os.fdopen(reader):
        yield f"/dev/fd/{reader}"


def read(*paths, languages=("en", "ha"), limits=Limits(), **settings):  # noqa: B008
    """One path with every language, or one for each."""
    notes, shares = [], [languages] if len(paths) == 1 else [(each,) for each in languages]
    with TemporaryDirectory() as scratch:
        sides = [
            SourceSide(
                [Document(path, path.name, limits)],
                Request(tuple(own), Reading(**settings), Path(scratch), notes.append),
            )
            for path, own in zip(paths, shares, strict=True)
        ]
        return Result(list(read_source(sides)), notes)
