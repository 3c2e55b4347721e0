"""The glossary and the memory of an export: a JSON list of pairs for each direction."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from teachback.config.languages import Direction
from teachback.errors import UserError

GLOSSARY, MEMORY = "glossary", "memory"  # folders


def write_pairs(pairs: Mapping[Direction, Iterable[tuple[str, str]]], folder: Path) -> None:
    """A pair a line, so that git and `dvc diff` can show what has changed."""
    for direction, own in pairs.items():
        folder.mkdir(exist_ok=True)
        lines = ",\n".join(json.dumps(pair, ensure_ascii=False) for pair in own)
        (folder / f"{direction}.json").write_text(f"[\n{lines}\n]\n", encoding="utf-8")


def read_pairs(folder: Path, direction: Direction) -> list[tuple[str, str]]:
    """None, if the folder has no file for that direction."""
    if not (path := folder / f"{direction}.json").exists():
        return []
    try:
        return TypeAdapter(list[tuple[str, str]]).validate_json(path.read_bytes())
    except ValidationError:
        raise UserError(f"{path} is damaged; export it again") from None
