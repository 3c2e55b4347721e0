"""Translates text whose line breaks and outer spaces are its layout, and must stay."""

import re
from collections.abc import Iterator

from teachback.translation.text.translator import Translation

_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")


def lines_of(passage: str) -> list[str]:
    """Those that are not blank, without the spaces around them."""
    return _LINE.findall(passage)


def rebuilt(passage: str, translations: Iterator[Translation], rank: int = 0) -> str:
    """Takes one translation for each of `lines_of`. A line that came back empty stays as it was."""

    def translated(line: re.Match[str]) -> str:
        n_best = next(translations).n_best
        return n_best[min(rank, len(n_best) - 1)].text or line[0]

    return _LINE.sub(translated, passage)
