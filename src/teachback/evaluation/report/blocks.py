"""What a section of the report is made of. The page draws each block, so a section has no HTML."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import ClassVar

from teachback.config.languages import Direction

Point = tuple[float, float]


@dataclass(frozen=True)
class Grid:
    """A table of figures. Each row starts with its name."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Quote:
    """A line of dev. The page goes to MLflow, so it never quotes a test set."""

    caption: str
    direction: Direction
    source: str
    translations: Mapping[str, str]  # by system, or as `reference`
    marked: Mapping[str, Sequence[tuple[int, int]]] = field(default_factory=dict)  # spans of those

    def pieces(self, name: str) -> list[str]:
        """Plain and marked text in turn."""
        text, ends = self.translations[name], [0]
        for start, end in sorted(self.marked.get(name, ())):
            ends += [max(start, ends[-1]), max(end, ends[-1])]  # one name may be inside another
        return [text[start:end] for start, end in pairwise([*ends, len(text)])]


@dataclass(frozen=True)
class Fold:
    title: str
    blocks: Sequence["Block"]
    is_open: bool = False


# The geometry of a line chart. The page's template draws it as SVG.
@dataclass(frozen=True)
class LineChart:
    """Every position is in pixels, from the top left of the plotting area."""

    width: ClassVar[int] = 250
    height: ClassVar[int] = 130

    title: str
    lines: dict[str, list[Point]]
    x_ticks: dict[str, float]
    y_ticks: dict[str, float]


def line_chart(title: str, series: Mapping[str, Sequence[Point]]) -> LineChart:
    xs, ys = map(_ticks, zip(*(point for line in series.values() for point in line), strict=True))

    def across(x: float) -> float:
        return round(LineChart.width * (x - xs[0]) / (xs[-1] - xs[0]), 1)

    def down(y: float) -> float:
        return round(LineChart.height * (ys[-1] - y) / (ys[-1] - ys[0]), 1)

    return LineChart(
        title,
        {name: [(across(x), down(y)) for x, y in line] for name, line in series.items()},
        {f"{x:,.10g}": across(x) for x in xs},
        {f"{y:,.10g}": down(y) for y in ys},
    )


def _ticks(values: Sequence[float]) -> list[float]:
    """Two to six round numbers that enclose the values."""
    low, high = min(values), max(values)
    span = (high - low) or abs(high) or 1
    unit = 10 ** math.floor(math.log10(span / 4))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if 4 * unit * factor >= span)
    first = math.floor(low / step)
    return [step * n for n in range(first, max(first + 1, math.ceil(high / step)) + 1)]


Block = str | Grid | LineChart | Quote | Fold  # a string is a paragraph


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    summary: str = ""  # for summary.txt, which `teachback run` prints
