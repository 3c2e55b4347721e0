"""Gives a model CAPITALS and Title Case in ordinary case, and puts its translation back in them.

A subword vocabulary records how each word is usually written: the usual form has the fewest and
the commonest subwords. So no truecasing model is needed, and it works for any system.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import regex

Ranks = Callable[[str], list[int | None]]

_WORD = regex.compile(r"[\p{L}\p{M}]+(?:['’][\p{L}\p{M}]+)*")
_SHARE_IN_CAPITALS = 0.85  # not all, because of McDONALD and the 1990s
_LONGEST_MINOR_WORD = 3  # which a title may leave in lower case: of, the
_AN_UNKNOWN_CHARACTER = 10  # counts as this many subwords


class Recased(NamedTuple):
    text: str
    restore: Callable[[str], str] = str


class Truecaser:
    def __init__(self, ranks: Ranks) -> None:
        self._ranks = ranks
        self._cost = lru_cache(maxsize=1 << 16)(self._measure)

    def recase(self, sentence: str) -> Recased:
        upper, lower = sum(map(str.isupper, sentence)), sum(map(str.islower, sentence))
        if upper > 1 and upper >= _SHARE_IN_CAPITALS * (upper + lower):
            return Recased(self._each_word(sentence, self._from_capitals), str.upper)
        words = [word for word in _WORD.findall(sentence) if word.lower() != word.upper()]
        in_lower_case = [word for word in words if word.islower()]
        is_title = len(words) - len(in_lower_case) > max(1, len(in_lower_case)) and all(
            len(word) <= _LONGEST_MINOR_WORD for word in in_lower_case
        )
        # A list of names looks like a title, but is its own ordinary case.
        if is_title and (ordinary := self._each_word(sentence, self._from_title)) != sentence:
            has_minor_words = in_lower_case or min(map(len, words)) > _LONGEST_MINOR_WORD
            shortest = _LONGEST_MINOR_WORD + 1 if has_minor_words else 1
            return Recased(ordinary, lambda text: _as_title(text, shortest))
        return Recased(sentence)

    def _each_word(self, sentence: str, usual: Callable[[str], str]) -> str:
        first = _WORD.search(sentence).start()
        text = str(_WORD.sub(lambda word: usual(word[0]), sentence))
        if None in self._ranks(capital := text[first].title()):
            return text
        return text[:first] + capital + text[first + 1 :]

    def _from_capitals(self, word: str) -> str:
        return min([word.lower(), word.capitalize(), word], key=self._cost)

    def _from_title(self, word: str) -> str:
        if word != word.capitalize():
            return word
        own, lowered = self._cost(word), self._cost(word.lower())
        # Between forms of several subwords each, their ranks say little: it may well be a name.
        return word.lower() if lowered[0] < own[0] or (own[0] == 1 and lowered < own) else word

    def _measure(self, word: str) -> tuple[int, int]:
        ranks = self._ranks(word)
        return len(ranks) + _AN_UNKNOWN_CHARACTER * ranks.count(None), sum(filter(None, ranks))


def _as_title(text: str, shortest: int) -> str:
    first = _WORD.search(text)

    def raised(match: regex.Match[str]) -> str:
        word: str = match[0]
        is_major = len(word) >= shortest or match.start() == first.start()
        return word[0].title() + word[1:] if is_major and word.islower() else word

    return str(_WORD.sub(raised, text))
