"""The geometry of a lineage picture: a row for each generation, from the text down to `final`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Origin:
    """A stage, as the picture tells of it."""

    role: str
    parents: Sequence[str]
    summary: str


@dataclass(frozen=True)
class Box:
    """Its centre, in pixels."""

    width: ClassVar[int] = 156
    height: ClassVar[int] = 26

    x: float
    y: float


@dataclass(frozen=True)
class Lineage:
    origins: Mapping[str, Origin]
    boxes: Mapping[str, Box]
    width: float
    height: float


_ACROSS, _DOWN = Box.width + 14, Box.height + 24


def lay_out(origins: Mapping[str, Origin]) -> Lineage:
    """They are given parents first. Each stands one row above the first stage that reads it."""
    height_of = dict.fromkeys(origins, 0)
    for name in reversed(list(origins)):
        for parent in origins[name].parents:
            height_of[parent] = max(height_of[parent], height_of[name] + 1)
    top = max(height_of.values())
    rows = [[x for x in origins if height_of[x] == top - row] for row in range(top + 1)]
    width = _ACROSS * max(map(len, rows))
    boxes = {
        name: Box(width / 2 + _ACROSS * (column - (len(names) - 1) / 2), _DOWN * (row + 0.5))
        for row, names in enumerate(rows)
        for column, name in enumerate(names)
    }
    return Lineage(origins, boxes, width, _DOWN * len(rows))
