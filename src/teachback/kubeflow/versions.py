"""The versions of KFP's backend, and what each can be sent."""

import re
from dataclasses import dataclass

from teachback.errors import UserError


@dataclass(frozen=True, order=True)
class Version:
    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"

    @property
    def has_retry_policy(self) -> bool:
        """An earlier server refuses a whole pipeline that names one."""
        return self >= CURRENT

    @property
    def retry_warning(self) -> str | None:
        """Without a policy, 2.16 leaves Argo at OnFailure, and 2.17 sets it to OnError."""
        if self.has_retry_policy:
            return None
        failed, lost = "that failed or was pre-empted", "whose pod was deleted or lost"
        retried, other = (failed, lost) if self == OLDEST else (lost, failed)
        return f"KFP {self} retries a task {retried}, but not one {other}; then submit again"


OLDEST = Version(2, 16)  # the first that can make a pod run as non-root
CURRENT = Version(2, 18)


def parse_version(tag: str) -> Version | None:
    """None if the tag is no version, as on a server that was built from source."""
    if not (found := re.match(r"v?(\d+)\.(\d+)\b", tag.strip())):
        return None
    version = Version(int(found[1]), int(found[2]))
    if version < OLDEST or version.major != OLDEST.major:
        raise UserError(f"teachback needs KFP {OLDEST} or a later {OLDEST.major}.x, not {tag}")
    return version
