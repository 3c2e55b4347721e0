"""Converts a Hugging Face translation model into a system."""

from teachback.config.languages import Direction
from teachback.config.models import Precision
from teachback.errors import UserError, needing_extra
from teachback.stages.data.hub_job import Fetched, HubJob
from teachback.stages.job import Context, Kind, Output, Role, SystemPath


class Converted(Fetched, frozen=True):
    family: str
    licence: str | None = None


class ConvertPretrained(HubJob):
    kind = Kind(
        "pretrained",
        Role.DATA,
        version=3,
        change="it records the model's licence",
    )

    name: str  # under `pretrained`
    directions: list[Direction]
    languages: dict[str, str]
    precision: Precision | None
    unpickle: bool
    out: Output[SystemPath]

    def run(self, context: Context) -> Converted:
        with needing_extra("pretrained"):
            from teachback.pretrained.converter import convert
            from teachback.pretrained.hub import Snapshot, download

        try:
            snapshot = (
                Snapshot(self.files)
                if self.files
                else download(self.hub or "", self.pinned_revision(context), self.unpickle)
            )
            manifest = convert(
                snapshot, self.directions, self.languages, self.precision, self.unpickle, self.out
            )
        except UserError as error:
            raise UserError(f"pretrained.{self.name}: {error}") from None
        if self.pin_name:
            context.events.note(f"{self.hub} is at {snapshot.commit}")
        return Converted(family=manifest.family, revision=snapshot.commit, licence=snapshot.licence)

    def summary(self, result: Converted) -> str:
        return f"{self.hub} at {result.revision}" if self.hub else f"a {result.family} model"
