"""Copies or downloads one source into the workspace. The only stage that sees a user's path."""

from pathlib import Path

from teachback.config.base import added
from teachback.config.sources import Limits
from teachback.corpus.readers.documents import Document
from teachback.corpus.readers.formats import refuse_non_corpus
from teachback.corpus.sources.fetching import fetch, pinned_digest
from teachback.stages.job import Context, Job, Kind, Output, Result, Role


class Copied(Result, frozen=True):
    files: int
    bytes: int
    sha256: dict[Path, str] = added({})  # of each download that params.yaml gives no checksum


class Ingest(Job):
    """Paths come from the context, so that they stay out of dvc.yaml and the records."""

    kind = Kind("ingest", Role.DATA, version=1)

    out: Output[list[Path]]  # a folder for each path, glob or URL

    def run(self, context: Context) -> Copied:
        copies, digests = [], {}
        for folder in self.out:
            origin = context.origins[folder]
            copies += fetch(origin, folder, context.resume, context.events)
            if origin.location.is_url:  # or DVC would keep an error page for good
                refuse_non_corpus(Document(copies[-1], origin.location.path, Limits()))
            if origin.location.is_url and not origin.location.checksums:
                digests[folder] = pinned_digest(origin, copies[-1], context.resume)
        size = sum(copy.stat().st_size for copy in copies)
        return Copied(files=len(copies), bytes=size, sha256=digests)
