"""Where a source's files are on this machine. `check` finds out; params.yaml does not say."""

from pathlib import Path

from teachback.config.base import Settings, added
from teachback.config.sources import Location


class LocalFile(Settings):
    path: Path
    md5: str  # when the run began


class Origin(Settings):
    location: Location
    files: dict[str, LocalFile]  # by the name for each one's copy
    pin: str | None = added(None)  # of a download: its SHA-256, or a model's commit

    @property
    def is_absent(self) -> bool:
        return not self.files and not self.location.is_url
