"""Gives a model CAPITALS and Title Case in ordinary case, and puts its translation back in them.

A subword vocabulary records how each word is usually written: the usual form has the fewest and
the commonest subwords. So no truecasing model is needed, and it works for any system.
"""

import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import regex

from teachback.config.languages import Direction
from teachback.corpus.language_id.names import means
from teachback.translation.characters import Ranks
from teachback.translation.text.spans import SPELT_WORD

# Unicode gives Cherokee and Georgian two cases, and each is written in one of them.
_CASELESS = regex.compile(r"(?V1)[[\p{Lo}--\p{Latin}]\p{Cherokee}\p{Georgian}]")
_WITH_DOTLESS_I = ("tr", "az", "crh", "gag", "tt_Latn")
_GREEK_ACCENT = regex.compile(r"(?<=\p{Greek}\u0308?)\u0301")  # which capitals go without
_SHARE_IN_CAPITALS = 0.85  # not all, because of McDONALD and the 1990s
_LONGEST_MINOR_WORD = 3  # which a title may leave in lower case: of, the
_AN_UNKNOWN_CHARACTER = 10  # counts as this many subwords


class Recased(NamedTuple):
    text: str
    restore: Callable[[str], str] = str


class _Alphabet:
    """How one language changes case."""

    def __init__(self, language: str) -> None:
        has_two = any(means(each, language) for each in _WITH_DOTLESS_I)
        self._raised = str.maketrans("i", "İ") if has_two else {}
        self._lowered = str.maketrans("Iİ", "ıi") if has_two else {}

    def lower(self, word: str) -> str:
        return word if _CASELESS.match(word) else word.translate(self._lowered).lower()

    def upper(self, word: str) -> str:
        if _CASELESS.match(word):
            return word
        parts = unicodedata.normalize("NFD", word.translate(self._raised).upper())
        return unicodedata.normalize("NFC", _GREEK_ACCENT.sub("", parts))

    def with_initial(self, word: str) -> str:
        return word[0].translate(self._raised).title() + word[1:]


class Truecaser:
    def __init__(self, ranks: Ranks, direction: Direction) -> None:
        self._ranks = ranks
        self._source, self._target = map(_Alphabet, direction.languages)
        self._cost = lru_cache(maxsize=1 << 16)(self._measure)

    def recase(self, sentence: str) -> Recased:
        words = [word for word in SPELT_WORD.findall(sentence) if word.lower() != word.upper()]
        # A word that is copied comes back as it was: mg is not MG, even among capitals.
        as_written = {word.lower(): word for word in words}
        if _is_in_capitals(sentence):
            ordinary = self._each_word(sentence, self._from_capitals)
            if _is_in_capitals(ordinary):  # as the training text is, or they are acronyms
                return Recased(sentence)
            return Recased(ordinary, lambda text: self._in_capitals(text, as_written))
        in_lower_case = [word for word in words if word.islower()]
        is_title = (
            len(words) - len(in_lower_case) > max(1, len(in_lower_case))
            and all(len(word) <= _LONGEST_MINOR_WORD for word in in_lower_case)
            and not _CASELESS.search(sentence)
        )
        # A list of names looks like a title, but is its own ordinary case.
        if is_title and (ordinary := self._each_word(sentence, self._from_title)) != sentence:
            has_minor_words = in_lower_case or min(map(len, words)) > _LONGEST_MINOR_WORD
            shortest = _LONGEST_MINOR_WORD + 1 if has_minor_words else 1
            return Recased(ordinary, lambda text: self._as_title(text, shortest))
        if words and words[0][0].isupper() and None in self._ranks(words[0][0]):
            return Recased(sentence, self._as_sentence)  # the training text was in lower case
        return Recased(sentence)

    def _each_word(self, sentence: str, usual: Callable[[str], str]) -> str:
        first = SPELT_WORD.search(sentence).start()
        text = str(SPELT_WORD.sub(lambda word: usual(word[0]), sentence))
        capital = self._source.with_initial(text[first])
        if sentence[first].islower() or None in self._ranks(capital):
            return text
        return text[:first] + capital + text[first + 1 :]

    def _from_capitals(self, word: str) -> str:
        if word.islower():
            return word
        lowered = self._source.lower(word)
        return min([lowered, word[0] + self._source.lower(word[1:]), word], key=self._cost)

    def _from_title(self, word: str) -> str:
        if word[1:] != word[1:].lower():
            return word
        lowered = self._source.lower(word)
        own, other = self._cost(word), self._cost(lowered)
        # Between forms of several subwords each, their ranks say little: it may well be a name.
        return lowered if other[0] < own[0] or (own[0] == 1 and other < own) else word

    def _measure(self, word: str) -> tuple[int, int]:
        ranks = self._ranks(word)
        return len(ranks) + _AN_UNKNOWN_CHARACTER * ranks.count(None), sum(filter(None, ranks))

    def _in_capitals(self, text: str, as_written: dict[str, str]) -> str:
        def raised(word: regex.Match[str]) -> str:
            written = as_written.get(word[0].lower(), "")
            return written if written != written.upper() else self._target.upper(word[0])

        return str(SPELT_WORD.sub(raised, text))

    def in_capitals(self, text: str) -> str:
        return self._in_capitals(text, {})

    def with_capital(self, text: str) -> str:
        """At the start of a translation, unless its first word has one elsewhere, as mRNA has."""
        first = SPELT_WORD.search(text)
        return self._as_sentence(text) if first and first[0].islower() else text

    def _as_sentence(self, text: str) -> str:
        return str(SPELT_WORD.sub(lambda word: self._target.with_initial(word[0]), text, count=1))

    def _as_title(self, text: str, shortest: int) -> str:
        first = SPELT_WORD.search(text)

        def raised(match: regex.Match[str]) -> str:
            word: str = match[0]
            is_major = len(word) >= shortest or match.start() == first.start()
            return self._target.with_initial(word) if is_major and word.islower() else word

        return str(SPELT_WORD.sub(raised, text))


def _is_in_capitals(text: str) -> bool:
    """An acronym does not put a sentence of a script without case in capitals."""
    cased, others = _CASELESS.subn("", text)
    upper, lower = sum(map(str.isupper, cased)), sum(map(str.islower, cased))
    return upper > 1 and upper >= _SHARE_IN_CAPITALS * (upper + lower + others)
