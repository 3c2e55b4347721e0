"""What a section of the report is made of. The page draws each block, so a section has no HTML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from teachback.config.languages import Direction
from teachback.evaluation.report.charts import LineChart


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


Block = str | Grid | LineChart | Quote | Fold  # a string is a paragraph


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    summary: str = ""  # for summary.txt, which `teachback run` prints
