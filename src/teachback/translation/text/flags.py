"""What a reviewer should check in a translation."""

import math
from collections.abc import Iterator
from enum import StrEnum

from teachback.config.languages import Direction
from teachback.corpus.filters.machine_output import loops
from teachback.corpus.normalisation import numbers_in
from teachback.corpus.scripts import length_in_letters
from teachback.translation.text.units import unit_changed

_MOST_LENGTH_RATIO = 2  # about one in a hundred of people's own translations is beyond it
_SLACK_LETTERS = 8  # a word or two may well become several


class Flag(StrEnum):
    PUT_BACK = "put back"  # the model lost a span, so its place is a guess
    FORMATTING = "formatting"  # the sentence has the formatting of its start
    NUMBER = "number"
    UNIT = "unit"
    LENGTH = "length"
    INVENTED = "invented"  # the model wrote a stand-in that it was not given
    UNKNOWN_CHARACTER = "unknown character"  # the model was given a word without it
    LOOP = "loop"
    EMPTY = "empty"
    UNTRANSLATED = "untranslated"  # it has words that the model could not be given
    TERM = "term"  # the glossary's translation of a term is missing
    TERM_ENDING = "term ending"  # the source's term has an ending, and its translation has none


def faults(source: str, translation: str, direction: Direction) -> Iterator[Flag]:
    if not translation.strip():
        yield Flag.EMPTY
    elif abs(length_difference(source, translation)) > math.log(_MOST_LENGTH_RATIO):
        yield Flag.LENGTH
    if loops(source, translation):
        yield Flag.LOOP
    if numbers_in(source) != numbers_in(translation):
        yield Flag.NUMBER
    if unit_changed(source, translation, direction):
        yield Flag.UNIT


def length_difference(source: str, translation: str) -> float:
    """The logarithm of their ratio, which is negative if the translation is the shorter."""
    given, written = (length_in_letters(each) + _SLACK_LETTERS for each in (source, translation))
    return math.log(written / given)
