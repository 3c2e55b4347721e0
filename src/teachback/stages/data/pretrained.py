"""Converts a Hugging Face translation model into a system."""

import re
from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.models import Precision
from teachback.errors import UserError, needing_extra
from teachback.stages.job import Context, Input, Job, Kind, Output, Result, Role, SystemPath


def is_commit(revision: str | None) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{40}", revision or ""))


class Converted(Result, frozen=True):
    in_lineage = ("revision",)

    family: str
    revision: str | None


class ConvertPretrained(Job):
    kind = Kind(
        "pretrained",
        Role.DATA,
        version=2,
        change="MADLAD gets its own prompt, and regional codes are matched",
    )

    name: str  # under `pretrained`
    hub: str | None
    revision: str | None
    files: Input[Path | None]  # in place of `hub`
    directions: list[Direction]
    languages: dict[str, str]
    precision: Precision | None
    unpickle: bool
    out: Output[SystemPath]

    @property
    def pin_name(self) -> str | None:
        """Its name in sources.lock. A folder needs no pin, and nor does a model at a commit."""
        if not self.hub or is_commit(self.revision):
            return None
        return f"{self.hub}@{self.revision}" if self.revision else self.hub

    def run(self, context: Context) -> Converted:
        with needing_extra("pretrained"):
            from teachback.pretrained.converting import convert
            from teachback.pretrained.hub import Snapshot, download

        origin = context.origins.get(self.out)
        revision = origin.pin if origin and origin.pin else self.revision
        try:
            snapshot = (
                Snapshot(self.files)
                if self.files
                else download(self.hub or "", revision, self.unpickle)
            )
            manifest = convert(
                snapshot, self.directions, self.languages, self.precision, self.unpickle, self.out
            )
        except UserError as error:
            raise UserError(f"pretrained.{self.name}: {error}") from None
        if self.pin_name:
            context.events.note(f"{self.hub} is at {snapshot.commit}")
        return Converted(family=manifest.family, revision=snapshot.commit)

    def summary(self, result: Converted) -> str:
        return f"{self.hub} at {result.revision}" if self.hub else f"a {result.family} model"
