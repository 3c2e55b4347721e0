"""What a stage was told and what it learnt. It holds no run id and no absolute path."""

from pathlib import Path
from typing import Any, Literal

from teachback.config.base import Settings


class Order(Settings):
    """A job as it is stored. A stage reruns when this or one of its inputs changes."""

    format: Literal[1] = 1
    stage: str
    kind: str
    code: str | None  # a hash of the modules that it runs
    sources: str | None  # for `ingest`: hashes of the files that it copies, and of their paths
    job: dict[str, Any]

    @property
    def is_training(self) -> bool:
        return "training" in self.job


class Record(Order):
    notes: list[str]
    facts: dict[str, Any]


def read_record(path: Path) -> Record:
    return Record.model_validate_json(path.read_bytes())
