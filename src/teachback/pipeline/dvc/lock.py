"""What dvc.lock says of earlier runs. It is slow to read, so it is read only when asked."""

import io
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from teachback.config.loading import PARAMS
from teachback.config.trials import Trial
from teachback.errors import UserError
from teachback.files import write_if_changed
from teachback.pipeline import layout
from teachback.pipeline.fingerprint import SourceDigest
from teachback.pipeline.graph import CHECK

Entry = dict[str, Any]  # one stage's

DAMAGED = (
    f"{layout.DVC_LOCK} is damaged, as by a conflict in git, or a kill while DVC wrote it. "
    "Delete it: the next run restores finished stages from DVC's cache"
)


class Lock:
    def __init__(self, path: Path = layout.DVC_LOCK) -> None:
        self._path = path

    @classmethod
    def of(cls, stages: dict[str, Entry]) -> "Lock":
        lock = cls()
        lock.stages = stages
        return lock

    @property
    def params(self) -> dict[str, Any]:
        """All of params.yaml, as it was when `check` last passed."""
        return dict(self._params(CHECK, PARAMS))

    @property
    def trial(self) -> Trial:
        return Trial.from_command(self.stages.get(CHECK, {}).get("cmd", ""))

    @property
    def jobs_md5(self) -> str:
        """The hash of every stage's fingerprint. It is known as soon as a run starts."""
        return self.md5(CHECK, layout.FINGERPRINTS) or ""

    def fingerprint(self, stage: str) -> str:
        return str(self._params(stage, layout.FINGERPRINTS).get(stage, ""))

    def sources(self, stage: str) -> SourceDigest | None:
        return SourceDigest.in_fingerprint(self.fingerprint(stage))

    def md5(self, stage: str, output: Path) -> str | None:
        return outputs_of(self.stages.get(stage, {})).get(output)

    @property
    def outputs(self) -> list[tuple[Path, str]]:
        try:
            return [each for entry in self.stages.values() for each in outputs_of(entry).items()]
        except (KeyError, TypeError):  # it was cut short, and is still YAML
            raise UserError(DAMAGED) from None

    def entry_reading(self, stage: str, inputs: Collection[Path]) -> Entry | None:
        """Its entry with those inputs, if it read them itself or through a stage that is gone."""
        entry, wanted = self.stages[stage], {path.as_posix() for path in inputs}
        makers = {x["path"]: each for each in self.stages.values() for x in each.get("outs", [])}
        deps = {
            each["path"]: each
            for read in entry.get("deps", [])
            for each in ([read] if read["path"] in wanted else makers[read["path"]].get("deps", []))
        }
        if deps.keys() != wanted:
            return None
        return entry | {"deps": [deps[path] for path in sorted(deps)]} if deps else entry

    def write(self, path: Path) -> None:
        write_if_changed(path, as_yaml({"schema": "2.0", "stages": self.stages}))

    @cached_property
    def stages(self) -> dict[str, Entry]:
        if not self._path.is_file():
            return {}
        try:
            return dict((YAML(typ="safe").load(self._path) or {}).get("stages") or {})
        except (YAMLError, AttributeError):
            if self._path == layout.DVC_LOCK:
                raise UserError(DAMAGED) from None
            raise UserError(f"{self._path} is damaged; restore it from git") from None

    def _params(self, stage: str, file: Path) -> Any:
        return self.stages.get(stage, {}).get("params", {}).get(str(file), {})


def outputs_of(entry: Entry) -> dict[Path, str]:
    """The hash of each."""
    return {Path(each["path"]): each["md5"] for each in entry.get("outs", [])}


def as_yaml(values: Any) -> str:
    """In blocks and in order, as DVC writes it."""
    yaml: Any = YAML(typ="safe", pure=True)
    yaml.default_flow_style = yaml.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda _: True
    yaml.dump(values, text := io.StringIO())
    return text.getvalue()
