"""The note, in a copy of an earlier run's result, that says which run and stage made it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

from teachback.config.base import Settings
from teachback.pipeline.dvc.objects import Objects

PARENTAGE = "parent.json"


class Parentage(Settings):
    format: Literal[1] = 1
    run: str
    made_by: dict[str, str]  # each stage, and the hash of what was copied from it

    @classmethod
    def beside(cls, folder: Path) -> Self | None:
        path = folder / PARENTAGE
        return cls.model_validate_json(path.read_bytes()) if path.is_file() else None

    @classmethod
    def among(cls, hashes: Mapping[str, str], objects: Objects) -> Self | None:
        md5 = hashes.get(PARENTAGE)
        return cls.model_validate_json(objects.read(md5)) if md5 else None
