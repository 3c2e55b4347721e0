"""What dvc.lock says of earlier runs. It is slow to read, so it is read only when asked."""

from functools import cached_property
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from teachback.errors import UserError
from teachback.pipeline import layout

DAMAGED = (
    f"{layout.DVC_LOCK} is damaged, as it is when DVC is killed while writing it. "
    "Delete it: the next run restores finished stages from DVC's cache"
)


class Lock:
    def fingerprint(self, stage: str) -> str:
        params = self._stages.get(stage, {}).get("params", {})
        return str(params.get(str(layout.FINGERPRINTS), {}).get(stage, ""))

    def md5(self, stage: str, output: Path) -> str | None:
        outputs = self._stages.get(stage, {}).get("outs", [])
        return next((each["md5"] for each in outputs if Path(each["path"]) == output), None)

    @cached_property
    def _stages(self) -> dict[str, Any]:
        if not layout.DVC_LOCK.is_file():
            return {}
        try:
            return dict((YAML(typ="safe").load(layout.DVC_LOCK) or {}).get("stages") or {})
        except (YAMLError, AttributeError):
            raise UserError(DAMAGED) from None
