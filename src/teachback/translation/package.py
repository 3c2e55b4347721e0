"""An export: a system for each direction, and the settings that they were scored with."""

import json
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError

from teachback.config.base import Settings
from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.errors import UserError
from teachback.translation.manifest import MANIFEST, read_manifest

INDEX = "translator.json"

_Subfolder = Annotated[str, Field(pattern=r"^([\w-]+|\.)$")]


class Package(Settings):
    format: Literal[1] = 1
    systems: Annotated[dict[Direction, _Subfolder], Field(min_length=1)]
    decoding: Decoding

    @classmethod
    def read(cls, folder: Path) -> Self:
        """A bare system folder is a package of one."""
        if (folder / MANIFEST).is_file():
            systems = dict.fromkeys(read_manifest(folder).directions, ".")
            return cls(systems=systems, decoding=Decoding())
        if not (index := folder / INDEX).is_file():
            raise UserError(f"{folder} has no {INDEX}; give a folder that `teachback export` wrote")
        try:
            if json.loads(text := index.read_bytes())["format"] > 1:
                raise UserError(f"a later teachback exported {folder}; upgrade this one")
            return cls.model_validate_json(text)
        except (ValidationError, ValueError, KeyError, TypeError):
            raise UserError(f"{index} is damaged; export it again") from None

    def write(self, folder: Path) -> None:
        (folder / INDEX).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")
