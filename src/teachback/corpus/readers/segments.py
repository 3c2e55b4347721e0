"""What every reader is asked, and what it yields."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from teachback.config.sources import Reading
from teachback.corpus.folder import Row

# Why a segment could not be read.
BLANK = "blank"
INCOMPLETE = "missing a side"
NO_COUNTERPART = "no counterpart"
DOUBTFUL = "doubtful alignment"
HEADING = "title or repeated header"
MERGED = "merged with another line"
MALFORMED = "malformed"
UNDECODABLE = "undecodable"
LOW_SCORE, NO_SCORE = "low score", "no score"
UNREVIEWED = "not edited or ticked"


class Segment(NamedTuple):
    texts: Row  # one for each language asked for
    where: str  # such as "news.tsv, line"
    number: int | str
    fault: str | None = None
    # Further translations, by language.
    alternatives: dict[str, Row] | None = None
    is_reviewed: bool = False  # a person has passed it, in a review sheet

    @property
    def place(self) -> str:
        return f"{self.where} {self.number}"


@dataclass(frozen=True)
class Request:
    languages: tuple[str, ...]
    settings: Reading
    scratch: Path
    note: Callable[[str], None]
    keeps_tags: bool = False  # of a review sheet: a memory needs them, and training does not

    @property
    def columns(self) -> list[str | int]:
        """Those that the user gave, in the order of the languages."""
        given = self.settings.columns
        return [given[language] for language in self.languages] if given else []


Segments = Iterator[Segment]
