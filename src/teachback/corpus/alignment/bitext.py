"""Chooses how the two sides of a source are paired: by line, by sentence or by verse."""

from collections.abc import Callable, Sequence
from functools import partial

from teachback.corpus.alignment.documents import read_documents
from teachback.corpus.alignment.repair import Move, repaired
from teachback.corpus.alignment.verses import read_verses
from teachback.corpus.readers.formats import READERS, format_of
from teachback.corpus.readers.segments import Segments
from teachback.corpus.readers.sources import SourceSide, read_in_step, read_source
from teachback.errors import UserError


def read_training_bitext(sides: Sequence[SourceSide], moved: Callable[[Move], None]) -> Segments:
    return read_source(sides, partial(_for_training, moved))


def read_scored_bitext(sides: Sequence[SourceSide]) -> Segments:
    """Nothing is aligned, since a changed set is another set."""
    return read_source(sides, _as_given)


def _for_training(moved: Callable[[Move], None], sides: Sequence[SourceSide]) -> Segments:
    if _are_bibles(sides):
        return read_verses(sides[0], sides[1], may_align=_may_repair(sides))
    if _first_prose(sides):
        return read_documents(*sides)
    if not _may_repair(sides):
        return read_in_step(sides)
    languages = [language for side in sides for language in side.request.languages]
    return repaired(read_in_step(sides, may_differ=True), languages, moved)


def _as_given(sides: Sequence[SourceSide]) -> Segments:
    if _are_bibles(sides):
        return read_verses(sides[0], sides[1], may_align=False)
    if name := _first_prose(sides):
        raise UserError(
            f"{name} is a document, and a dev or test set cannot rest on a guessed alignment. Save "
            "its pairs with `teachback preview`, check them, and give that file"
        )
    return read_in_step(sides)


def _may_repair(sides: Sequence[SourceSide]) -> bool:
    return all(side.request.settings.check_alignment for side in sides)


def _are_bibles(sides: Sequence[SourceSide]) -> bool:
    formats = (format_of(x, side.request) for side in sides for x in side.documents)
    return len(sides) == 2 and all(each == "usfm" for each in formats)


def _first_prose(sides: Sequence[SourceSide]) -> str | None:
    """A document that was given for both languages is left for its reader to refuse."""
    every = ((x, side.request) for side in sides if len(sides) > 1 for x in side.documents)
    return next((x.name for x, request in every if READERS[format_of(x, request)].is_prose), None)
