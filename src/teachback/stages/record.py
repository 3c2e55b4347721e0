"""What a stage was told and what it learnt. It holds no run id and no absolute path."""

from pathlib import Path
from typing import Any, Literal

from teachback.config.base import Settings


class Order(Settings):
    """A job as it is stored. A stage reruns when this or one of its inputs changes."""

    format: Literal[1] = 1
    stage: str
    kind: str
    fingerprint: str  # of the stage's code; for `ingest`, of the files that it copies
    job: dict[str, Any]

    def to_json(self) -> str:
        return self.model_dump_json(indent=1) + "\n"


class Record(Order):
    notes: list[str]
    facts: dict[str, Any]


def read_record(path: Path) -> Record:
    return Record.model_validate_json(path.read_bytes())
