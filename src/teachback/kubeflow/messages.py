"""What the spec tells the first task, and what tasks tell each other. It holds no data."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from teachback.config.base import Settings
from teachback.config.trials import MAIN, Trial
from teachback.pipeline.dvc.lock import Entry
from teachback.pipeline.workspace.machine import Machine


class Launch(Settings):
    """What `compile` knew of the workspace."""

    format: Literal[1] = 1
    params: str  # the text of params.yaml
    trial: Trial = MAIN
    project: str
    shape: str  # a hash of dvc.yaml
    remote_options: dict[str, str]
    kept: dict[str, str]  # by `teachback keep`
    sources: dict[str, str]  # the hashes of each `ingest` of the user's own files
    carried: dict[str, Entry]  # the lock's entries for those, and for drawn splits

    def as_argument(self) -> str:
        """With nothing that Argo or Kubernetes would take for a placeholder."""
        return self.model_dump_json().replace("{{", r"{\u007b").replace("$", r"\u0024")


class Briefing(Settings):
    """From `check` to every other task."""

    format: Literal[1] = 1
    launch: Launch
    name: str
    label: str
    params: str  # with the overrides
    remote: str
    check: Entry
    jobs: dict[str, Any]
    fingerprints: str
    machine: Machine


@dataclass(frozen=True)
class Outlet:
    """A task's one output artifact, as KFP names it."""

    path: Path
    uri: str
    executor_output: Path  # where KFP looks for its metadata

    def write(self, content: str, metadata: dict[str, Any]) -> None:
        described = {
            "artifacts": {"result": {"artifacts": [{"uri": self.uri, "metadata": metadata}]}}
        }
        for path, text in ((self.path, content), (self.executor_output, json.dumps(described))):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


def read_ancestors(results: list[Path]) -> dict[str, Entry]:
    """A stage's result is its lock entry, with those of all its ancestors."""
    return {
        name: entry for each in results for name, entry in json.loads(each.read_bytes()).items()
    }
