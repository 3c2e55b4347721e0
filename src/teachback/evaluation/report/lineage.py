"""The geometry of a lineage picture: a row for each generation, from the text down to `final`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import ClassVar


@dataclass(frozen=True)
class RawFile:
    name: str
    copy: str  # its folder in the workspace


@dataclass(frozen=True)
class DrawnStage:
    """A stage, as the picture tells of it."""

    role: str
    parents: Sequence[str]
    summary: str
    files: Sequence[RawFile] = ()


@dataclass(frozen=True)
class Box:
    """Its centre, in pixels."""

    width: ClassVar[int] = 156
    height: ClassVar[int] = 34

    x: float
    y: float


@dataclass(frozen=True)
class Lineage:
    boxes: Mapping[str, Box]
    width: float
    height: float


_ACROSS, _DOWN = Box.width + 14, Box.height + 18


def lay_out(origins: Mapping[str, DrawnStage], columns: int) -> Lineage:
    """They are given parents first. Each stands above the first stage that reads it.

    A generation with more stages than `columns` takes several rows.
    """
    height_of = dict.fromkeys(origins, 0)
    for name in reversed(list(origins)):
        for parent in origins[name].parents:
            height_of[parent] = max(height_of[parent], height_of[name] + 1)
    rows = []
    for height in range(max(height_of.values()), -1, -1):
        generation = [name for name in origins if height_of[name] == height]
        size = ceil(len(generation) / ceil(len(generation) / columns))
        rows += [generation[start : start + size] for start in range(0, len(generation), size)]
    width = _ACROSS * max(map(len, rows))
    boxes = {
        name: Box(width / 2 + _ACROSS * (column - (len(names) - 1) / 2), _DOWN * (row + 0.5))
        for row, names in enumerate(rows)
        for column, name in enumerate(names)
    }
    return Lineage(boxes, width, _DOWN * len(rows))
