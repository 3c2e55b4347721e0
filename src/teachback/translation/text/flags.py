"""What a reviewer should check in a translation."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum

import regex

from teachback.corpus.filters.machine_output import loops

_THOUSANDS_SEPARATOR = regex.compile(r"(?<=\d)[,.' \u066c](?=(?:\d\d,){0,4}\d{3}(?!\d))")
_NUMBER = regex.compile(r"\d+(?:[.,\u066b]\d+)?")


class Flag(StrEnum):
    PUT_BACK = "put back"  # the model lost a span, so its place is a guess
    FORMATTING = "formatting"  # the sentence has the formatting of its start
    NUMBER = "number"
    LOOP = "loop"
    EMPTY = "empty"
    UNTRANSLATED = "untranslated"  # it has words that the model could not be given


def faults(source: str, translation: str) -> Iterator[Flag]:
    if not translation.strip():
        yield Flag.EMPTY
    if loops(source, translation):
        yield Flag.LOOP
    if _numbers(source) != _numbers(translation):
        yield Flag.NUMBER


def _numbers(text: str) -> Counter[str]:
    """The same for 1,000.5 and 1.000,5, in any script's digits."""
    return Counter(
        "".join(str(unicodedata.decimal(character, ".")) for character in number).lstrip("0")
        for number in _NUMBER.findall(_THOUSANDS_SEPARATOR.sub("", text))
    )
