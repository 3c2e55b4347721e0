"""Copies or downloads one source into the workspace. The only stage that sees a user's path."""

from pathlib import Path

from teachback.config.base import added
from teachback.corpus.sources.raw_copies import copy_source, download_source
from teachback.stages.job import Context, Job, Kind, Output, Result, Role


class Copied(Result, frozen=True):
    files: int
    bytes: int
    pins: dict[Path, str] = added({})  # the SHA-256 or commit of each download with no checksum


class Ingest(Job):
    """Paths come from the context, so that they stay out of dvc.yaml and the records."""

    kind = Kind("ingest", Role.DATA, version=1)

    out: Output[list[Path]]  # a folder for each path, glob or URL

    def run(self, context: Context) -> Copied:
        pins = {}
        for folder in self.out:
            if not (origin := context.origins[folder]).location.is_url:
                copy_source(origin, folder)
            elif pin := download_source(origin, folder, context.resume, context.events):
                pins[folder] = pin
        copies = [path for folder in self.out for path in folder.rglob("*") if path.is_file()]
        size = sum(copy.stat().st_size for copy in copies)
        return Copied(files=len(copies), bytes=size, pins=pins)
