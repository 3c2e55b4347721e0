"""A review sheet that comes back. A row that nobody edited or ticked is still our own output."""

from dataclasses import dataclass
from typing import Self

from teachback.corpus.normalisation import normalise, without_tags
from teachback.corpus.readers.headings import Cells
from teachback.corpus.readers.segments import UNREVIEWED, Segment

# Headings.
TICK, DRAFT = "checked", "teachback wrote"
_OF_EVERY_SHEET = {"confidence", "flags", "place"}

_TICKS = {"x", "v", "y", "yes", "ok", "true", "1", "✓", "✔", "☑", "✅", "√"}


@dataclass(frozen=True)
class ReviewColumns:
    translation: int
    tick: int | None
    draft: int | None

    @classmethod
    def among(cls, header: Cells, translation: int) -> Self | None:
        """None for any other table."""
        columns = {cell.strip().casefold(): number for number, cell in enumerate(header)}
        if DRAFT in columns or columns.keys() >= _OF_EVERY_SHEET:
            return cls(translation, columns.get(TICK), columns.get(DRAFT))
        return None

    @property
    def can_tell(self) -> bool:
        """Sheets up to 0.3.1 have neither column: their reviewers deleted the other rows."""
        return self.tick is not None or self.draft is not None

    def judged(self, segment: Segment, cells: Cells, keeps_tags: bool) -> Segment:
        def cell(column: int | None) -> str:
            return normalise(cells[column]) if column is not None and column < len(cells) else ""

        is_edited = self.draft is not None and cell(self.draft) != cell(self.translation)
        is_ticked = cell(self.tick).casefold().removesuffix("\ufe0f") in _TICKS
        if self.can_tell and not (is_edited or is_ticked):
            return segment._replace(fault=UNREVIEWED)
        texts = segment.texts if keeps_tags else tuple(map(without_tags, segment.texts))
        return segment._replace(texts=texts, is_reviewed=True)
