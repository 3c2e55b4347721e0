"""Copies or downloads one source into the workspace. The only stage that sees a user's path."""

from pathlib import Path

from teachback.corpus.fetching import fetch
from teachback.corpus.reading import read_segments, require_same_length
from teachback.errors import UserError
from teachback.stages.job import Context, Facts, Job


class Ingest(Job):
    """Paths come from the context, so that they stay out of dvc.yaml and the records."""

    is_text: bool = True
    out: list[Path]

    def run(self, context: Context) -> Facts:
        lines = {}
        for copy in self.out:
            origin = context.origins[copy]
            fetch(origin, copy)
            if self.is_text:  # read it now, while an error can still name the user's file
                lines[origin.path] = _count_segments(copy, origin.path)
        require_same_length(lines)
        facts: Facts = {"bytes": {copy.name: copy.stat().st_size for copy in self.out}}
        return facts | ({"lines": max(lines.values())} if lines else {})


def _count_segments(path: Path, name: str) -> int:
    count, has_text = 0, False
    for segment in read_segments(path, name):
        count += 1
        has_text = has_text or bool(segment.strip())
    if not has_text:
        raise UserError(f"{name} has no text; fill it, or remove it from params.yaml")
    return count
