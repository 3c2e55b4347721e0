"""What the spec tells the first task, and what tasks tell each other. It holds no data."""

import base64
import json
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

from teachback.config.base import Settings, added
from teachback.config.cluster import Cluster, Pod
from teachback.config.trials import MAIN, Trial
from teachback.errors import UserError
from teachback.pipeline.dvc.lock import Entry
from teachback.pipeline.workspace.machine import Machine
from teachback.pipeline.workspace.pins import Pin
from teachback.stages.job import Job

# The components that are no kind of stage, besides `check`, `publish` and the probes.
HAND_OVER, TAKE_OVER, NODE = "hand-over", "take-over", "node"
MOST_SCORES = 300  # on one artifact: they are in the command line of each task that reads it

_LONGEST_PLAIN, _LONGEST = 32_000, 100_000  # bytes; Linux allows an argument 131,072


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
        text = re.sub("[\U00010000-\U0010ffff]+", lambda x: json.dumps(x[0])[1:-1], text)
        if len(text.encode()) > _LONGEST_PLAIN:
            text = base64.b64encode(zlib.compress(text.encode())).decode()
        if len(text) > _LONGEST:
            raise UserError("params.yaml lists more sources than KFP can pass on; use some globs")
        return text

    @classmethod
    def from_argument(cls, text: str) -> Self:
        is_plain = text.startswith("{")
        return cls.model_validate_json(
            text if is_plain else zlib.decompress(base64.b64decode(text))
        )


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
    is_scheduled: bool = added(False)  # then each run takes what the sources' URLs hold that day


class Baton(Argument):
    """From one run of a large graph to the next."""

    name: str
    previous: str  # KFP's id for the run before


class Assignment(Argument):
    """What each node of a TrainJob is told."""

    job: str
    stage: str


class Probe(Argument):
    """What one task of `submit --check` is told."""

    run: str
    id: str = ""  # KFP's for that run, which only a pod knows
    title: str
    code: str
    cluster: Cluster
    pod: Pod  # the one to try
    required: list[str]  # the variables in the sources' URLs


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
    pins: dict[str, Pin] = added({})  # of the sources' URLs, in a scheduled run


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
