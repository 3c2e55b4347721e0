"""The runs of a prepared bitext's lines that have a weight or a tag of their own."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

_PORTIONS = "portions.json"


class Portion(BaseModel, frozen=True):
    lines: int | None = None  # None for the whole corpus
    weight: float = 1.0
    tag: str | None = None


def write_portions(folder: Path, by_source: Iterable[Portion]) -> None:
    """A corpus in which every line counts alike gets no file."""
    filled = (each for each in by_source if each.lines)
    portions = [
        Portion(lines=sum(each.lines or 0 for each in alike), weight=weight, tag=tag)
        for (weight, tag), alike in groupby(filled, lambda each: (each.weight, each.tag))
    ]
    if any(each.weight != 1 or each.tag for each in portions):
        (folder / _PORTIONS).write_bytes(TypeAdapter(list[Portion]).dump_json(portions))


def read_portions(folder: Path) -> list[Portion]:
    """In the order of the lines."""
    if not (file := folder / _PORTIONS).exists():
        return [Portion()]
    return TypeAdapter(list[Portion]).validate_json(file.read_bytes())
