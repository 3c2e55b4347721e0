"""What decides that a stage reruns: its job, and the version of its kind.

stages/versions.json gives each version an id, and a hash of the code that is known to give its
results. Other code, as in an edited checkout, goes by its own hash, so it never passes for that
version.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from teachback.files import read_memo, write_if_changed
from teachback.pipeline.graph import Stage
from teachback.pipeline.source_hash import SourceHashes, short_hash
from teachback.stages.job import Job
from teachback.stages.record import JobSpec

__all__ = ["VERSIONS", "CodeHashes", "SourceDigest", "fingerprint", "short_hash"]

_PACKAGE_FOLDER = Path(__file__).parent.parent
VERSIONS = _PACKAGE_FOLDER / "stages/versions.json"


@dataclass(frozen=True)
class SourceDigest:
    """What a stage copies. It ends the stage's fingerprint, so dvc.lock names no user's path."""

    contents: str
    paths: str = ""  # a model on the hub has none

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*text.split("-", 1))

    @classmethod
    def in_fingerprint(cls, text: str) -> Self | None:
        return cls.parse(own) if (own := text.partition("-")[2]) else None

    def __str__(self) -> str:
        return "-".join(filter(None, [self.contents, self.paths]))


def fingerprint(spec: JobSpec) -> str:
    """The stage's one parameter in dvc.lock."""
    return "-".join(filter(None, [short_hash(spec.model_dump()), spec.sources]))


class CodeHashes:
    def __init__(self, memo: Path | None = None) -> None:
        """Parsing the code takes a second, so `memo` keeps the hashes until any byte changes."""
        self._source, self._memo = SourceHashes(_PACKAGE_FOLDER), memo
        self.recorded = json.loads(VERSIONS.read_bytes())
        self._key = self._source.of_bytes() if memo else ""
        self._of_kind: dict[str, str] = read_memo(memo).get(self._key, {}) if memo else {}

    def job_spec(self, stage: Stage, sources: SourceDigest | None) -> JobSpec:
        kind, code = stage.job.kind, self.of_kind(type(stage.job))
        recorded = self.recorded.get(kind.name)
        if recorded and (recorded["version"], recorded["code"]) == (kind.version, code):
            code = recorded["id"]
        return JobSpec(
            stage=stage.name,
            kind=kind.name,
            version=kind.version,
            # A copy depends on no code, so an upgrade never needs the user's files back.
            code=None if sources else code,
            sources=str(sources) if sources else None,
            job=stage.job.model_dump(mode="json"),
        )

    def of_kind(self, job_type: type[Job]) -> str:
        if (name := job_type.kind.name) not in self._of_kind:
            self._of_kind[name] = self._source.of_definition(job_type.__module__, job_type.__name__)
            if self._memo:
                write_if_changed(self._memo, json.dumps({self._key: self._of_kind}))
        return self._of_kind[name]

    def of_package(self) -> str:
        return short_hash([self.recorded, self._source.of_package()])
