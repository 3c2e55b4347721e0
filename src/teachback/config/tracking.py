"""Settings for MLflow. No stage reruns when these change."""

import re
import unicodedata
from pathlib import Path
from typing import Annotated

from pydantic import Field

from teachback.config.base import Settings, expecting
from teachback.errors import UserError

LABEL_VARIABLE = "TEACHBACK_LABEL"

_LONGEST_NAME = 60
_ProjectName = Annotated[
    str,
    Field(pattern=r"^\w[\w-]*$", max_length=_LONGEST_NAME),
    expecting("a name made of letters, digits, - and _"),
]


class Tracking(Settings):
    project: _ProjectName | None = None
    enabled: bool = True

    @property
    def project_name(self) -> str:
        return self.project or project_name_for(Path())

    def require_enabled(self, needed_by: str) -> None:
        if not self.enabled:
            raise UserError(
                f"{needed_by} needs MLflow; set tracking.enabled to true in params.yaml"
            )


def project_name_for(workspace: Path) -> str:
    words = re.findall(r"\w+", unicodedata.normalize("NFC", workspace.resolve().name))
    return "-".join(words)[:_LONGEST_NAME] or "teachback"
