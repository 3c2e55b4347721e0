"""Copies or downloads one source into the workspace. The only stage that sees a user's path."""

from pathlib import Path

from teachback.config.sources import Limits
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.formats import refuse_non_corpus
from teachback.corpus.sources.fetching import fetch
from teachback.stages.job import Context, Job, Kind, Output, Result, Role


class Copied(Result, frozen=True):
    files: int
    bytes: int


class Ingest(Job):
    """Paths come from the context, so that they stay out of dvc.yaml and the records."""

    kind = Kind("ingest", Role.DATA, version=1)

    out: Output[list[Path]]  # a folder for each path, glob or URL

    def run(self, context: Context) -> Copied:
        copies = []
        for folder in self.out:
            origin = context.origins[folder]
            copies += fetch(origin, folder, context.resume, context.events)
            if origin.location.is_url:  # or DVC would keep an error page for good
                refuse_non_corpus(Document(copies[-1], origin.location.path, Limits()))
        return Copied(files=len(copies), bytes=sum(copy.stat().st_size for copy in copies))
