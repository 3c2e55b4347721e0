"""Converts a Hugging Face translation model into a system."""

from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.models import Precision
from teachback.errors import UserError, needing_extra
from teachback.stages.job import Context, Facts, Job


class ConvertPretrained(Job):
    name: str  # under `pretrained`
    hub: str | None
    revision: str | None
    files: Path | None  # in place of `hub`
    directions: list[Direction]
    languages: dict[str, str]
    precision: Precision | None
    unpickle: bool
    out: Path

    def run(self, context: Context) -> Facts:
        with needing_extra("pretrained"):
            from teachback.pretrained.converting import convert
            from teachback.pretrained.hub import Snapshot, download

        try:
            snapshot = (
                Snapshot(self.files)
                if self.files
                else download(self.hub or "", self.revision, self.unpickle)
            )
            manifest = convert(
                snapshot, self.directions, self.languages, self.precision, self.unpickle, self.out
            )
        except UserError as error:
            raise UserError(f"pretrained.{self.name}: {error}") from None
        if snapshot.commit not in (None, self.revision):
            context.events.note(f"{self.hub} is at {snapshot.commit}; `revision` can pin that")
        return {"family": manifest.family, "revision": snapshot.commit}
