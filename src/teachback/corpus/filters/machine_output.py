"""Spots machine translations that are unfit to train on."""

import re

from teachback.corpus.folder import Row
from teachback.corpus.scripts import length_in_letters

_LOOP = re.compile(r"(\D{2,60}?)\1{3,}")
# Wider than for bitext: this is to catch a decoder that stopped early or ran on.
_MAX_LENGTH_RATIO = 4
_SLACK_CHARACTERS = 10


def loops(given: str, produced: str) -> bool:
    return bool(_LOOP.search(produced + " ")) and not _LOOP.search(given + " ")


def unfit_output(row: Row) -> str | None:
    given, produced = row
    if not produced:
        return "blank"
    if loops(given, produced):
        return "looping"
    shorter, longer = sorted(length_in_letters(text) + _SLACK_CHARACTERS for text in row)
    return "length ratio" if longer > _MAX_LENGTH_RATIO * shorter else None
