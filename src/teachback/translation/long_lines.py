"""Cuts a line that is longer than a model has ever seen into parts that are not."""

from collections.abc import Iterable, Sequence, Sized
from typing import Protocol

import regex

# Best first: after a sentence, after a clause, between words, between letters.
_BOUNDARIES = [
    regex.compile(r"\p{Sentence_Terminal}[\p{Pf}\p{Pe}\"']*(?: |(?=\p{Lo}))"),
    regex.compile(r"\p{Terminal_Punctuation} "),
    regex.compile(" "),
    regex.compile(r"\X"),
    regex.compile("."),
]


class Tokeniser(Protocol):
    def encode(self, lines: Iterable[str]) -> Sequence[Sized]: ...


def split_to_fit(text: str, vocabulary: Tokeniser, max_tokens: int) -> list[str]:
    """Halves normalised `text`, at the best boundary near its middle, until each part fits."""
    if len(text) < 2 or len(vocabulary.encode([text])[0]) <= max_tokens:
        return [text]
    for boundary in _BOUNDARIES:
        if cuts := [match.end() for match in boundary.finditer(text) if match.end() < len(text)]:
            break
    cut = min(cuts, key=lambda cut: abs(2 * cut - len(text)))
    halves = text[:cut].strip(), text[cut:].strip()
    return [part for half in halves for part in split_to_fit(half, vocabulary, max_tokens)]
