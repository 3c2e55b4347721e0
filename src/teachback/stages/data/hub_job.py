"""What the stages that fetch a model from the Hugging Face hub share."""

import re
from pathlib import Path

from teachback.stages.job import Context, Input, Job, Result


def is_commit(revision: str | None) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{40}", revision or ""))


class Fetched(Result, frozen=True):
    in_lineage = ("revision",)

    revision: str | None


class HubJob(Job):
    """sources.lock pins its model, under its first output."""

    hub: str | None
    revision: str | None
    files: Input[Path | None]  # in place of `hub`

    @property
    def pin_name(self) -> str | None:
        """Its name in sources.lock. A folder needs no pin, and nor does a model at a commit."""
        if not self.hub or is_commit(self.revision):
            return None
        return f"{self.hub}@{self.revision}" if self.revision else self.hub

    def pinned_revision(self, context: Context) -> str | None:
        origin = context.origins.get(self.outputs[0])
        return origin.pin if origin and origin.pin else self.revision
