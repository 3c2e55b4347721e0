"""Converts a Hugging Face translation model into a system."""

from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.models import Precision
from teachback.errors import UserError, needing_extra
from teachback.stages.job import Context, Input, Job, Kind, Output, Result, Role


class Converted(Result, frozen=True):
    in_lineage = ("revision",)

    family: str
    revision: str | None


class ConvertPretrained(Job):
    kind = Kind("pretrained", Role.DATA, version=1)

    name: str  # under `pretrained`
    hub: str | None
    revision: str | None
    files: Input[Path | None]  # in place of `hub`
    directions: list[Direction]
    languages: dict[str, str]
    precision: Precision | None
    unpickle: bool
    out: Output[Path]

    def run(self, context: Context) -> Converted:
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
        return Converted(family=manifest.family, revision=snapshot.commit)

    def summary(self, result: Converted) -> str:
        return f"{self.hub} at {result.revision}" if self.hub else f"a {result.family} model"
