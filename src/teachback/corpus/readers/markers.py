"""What corpora write where a text is missing. `NA`, `null` and `None` are words, and stay."""

from teachback.corpus.readers.segments import MERGED, Segment, Segments

# In the eBible corpus: this verse's text is part of the line above.
_RANGE = "<range>"
# From databases, pandas, and spreadsheets' formulas.
_MISSING = frozenset(
    ["\\N", "<NA>", "#N/A", "#VALUE!", "#REF!", "#NAME?", "#NULL!", "#NUM!", "#DIV/0!", "#ERROR!"]
)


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
