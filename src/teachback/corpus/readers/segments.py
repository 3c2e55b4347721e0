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


# In the eBible corpus: this verse's text is part of the line above.
_RANGE = "<range>"
# From databases, pandas, and spreadsheets' formulas.
_MISSING = frozenset(
    ["\\N", "<NA>", "#N/A", "#VALUE!", "#REF!", "#NAME?", "#NULL!", "#NUM!", "#DIV/0!", "#ERROR!"]
)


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


# What corpora write where a text is missing. `NA`, `null` and `None` are words, and stay.
def is_marker(text: str) -> bool:
    """The TED talks' tables also have theirs beside text, where part of a segment is missing."""
    return text.strip() in _MISSING or "__NULL__" in text or "_ _ NULL _ _" in text


def with_ranges_dropped(segments: Segments) -> Segments:
    """The row above goes too, unless every side merges the same lines into it."""
    held: list[Segment] = []
    for segment in segments:
        if _RANGE in map(str.strip, segment.texts):
            if held and set(map(str.strip, segment.texts)) != {_RANGE}:
                held[0] = held[0]._replace(fault=held[0].fault or MERGED)
            held.append(segment._replace(fault=MERGED))
        else:
            yield from held
            held = [segment]
    yield from held
