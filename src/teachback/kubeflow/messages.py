"""What the spec tells the first task, and what tasks tell each other. It holds no data."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from teachback.config.base import Settings
from teachback.config.trials import MAIN, Trial
from teachback.errors import UserError
from teachback.pipeline.dvc.lock import Entry
from teachback.pipeline.workspace.machine import Machine
from teachback.stages.job import Job


def component_name(kind: type[Job]) -> str:
    """TrainStudent is train-student."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", kind.__name__).lower()


class Argument(Settings):
    """What is written into a pipeline's spec. It has no credentials."""

    project: str
    remote: str
    remote_options: dict[str, str]

    def as_argument(self) -> str:
        """With nothing that Argo or Kubernetes would take for a placeholder, and no character of
        four bytes, such as Adlam's or an emoji, which KFP's connection to MySQL cannot carry."""
        text = self.model_dump_json().replace("{{", r"{\u007b").replace("$", r"\u0024")
        return re.sub("[\U00010000-\U0010ffff]+", lambda x: json.dumps(x[0])[1:-1], text)


class Launch(Argument):
    """What `compile` knew of the workspace."""

    format: Literal[2] = 2
    params: str  # the text of params.yaml
    pins: str  # and of sources.lock
    trial: Trial = MAIN
    shape: str  # a hash of dvc.yaml
    kept: dict[str, str]  # by `teachback keep`
    sources: dict[str, str]  # the hashes of each `ingest` of the user's own files
    carried: dict[str, Entry]  # the lock's entries for those, and for drawn splits
    found: list[str]  # stages that were given a small pod, as their results were on the remote


class Probe(Argument):
    """What one task of `submit --check` is told."""

    run: str
    title: str
    code: str
    listed: dict[str, list[str]]  # cluster.secrets
    required: list[str]  # the variables in the sources' URLs
    gpus: int = 0


class Briefing(Settings):
    """From `check` to every other task."""

    launch: Launch
    name: str
    label: str
    params: str  # with the overrides
    remote: str
    check: Entry
    jobs: dict[str, Any]
    fingerprints: dict[str, str]
    machine: Machine


class Handover(Settings):
    """The content of every artifact but the report. The files themselves are on the remote."""

    briefing: Briefing
    entries: dict[str, Entry]  # the lock's, for a task's stages and all their ancestors

    @classmethod
    def join(cls, artifacts: Sequence[Path]) -> "Handover":
        if not (parts := [cls.model_validate_json(each.read_bytes()) for each in artifacts]):
            raise UserError("no input is connected; connect `settings` to the output of `check`")
        entries = {name: entry for part in parts for name, entry in part.entries.items()}
        return cls(briefing=parts[0].briefing, entries=entries)
