"""Which characters a model can be given, and what may stand for those that it cannot."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache

import regex

Ranks = Callable[[str], list[int | None]]

# Ways to write one sign that Unicode's compatibility forms leave apart, the plainest first.
_ALIKE = ['"”“„‟«»', "'’‘ʼʻ‚‛‹›`´′", "-–—‐‑‒―−", ",،、", ".。।۔", "?؟", ";؛", "μµ"]
# A tokeniser that drops the joiners did so in training too, and they change no letter.
_NEEDS_NO_PIECE = " \u200c\u200d"
_ACCENT = regex.compile(r"\p{Block=Combining_Diacritical_Marks}")


class Repertoire:
    """Byte pieces do not count as knowing a character: a model learns next to nothing of them."""

    def __init__(self, ranks: Ranks) -> None:
        self._ranks = ranks
        self._equivalent = lru_cache(maxsize=1 << 16)(self._find_equivalent)

    def knows(self, character: str) -> bool:
        """As it is, or through an equivalent."""
        return self._equivalent(character) is not None

    def respell(self, text: str) -> str:
        """With an equivalent for each character that needs one and has one."""
        return "".join(self._equivalent(each) or each for each in text)

    def approximate(self, text: str) -> str:
        """As `respell`, and without the accents that the model lacks, which loses something."""
        return "".join(self._equivalent(each) or self._unaccented(each) for each in text)

    def covers(self, text: str) -> bool:
        """A model's dictionary may lack a piece although it has each of its characters."""
        return all(map(self.knows, set(text))) and None not in self._ranks(self.respell(text))

    def _find_equivalent(self, character: str) -> str | None:
        if character in _NEEDS_NO_PIECE:
            return character
        candidates = [character, *next((each for each in _ALIKE if character in each), "")]
        if character.isdecimal():
            candidates.append(str(int(character)))
        elif not character.isnumeric():  # 10² is not 102
            candidates.append(unicodedata.normalize("NFKC", character))
        candidates.append(character.casefold())  # training text may be all in one case
        return next(filter(self._has_pieces, candidates), None)

    def _has_pieces(self, text: str) -> bool:
        ranks = self._ranks(text)
        return bool(ranks) and None not in ranks

    def _unaccented(self, character: str) -> str:
        plain = _ACCENT.sub("", unicodedata.normalize("NFD", character))
        return self.respell(plain) if all(map(self.knows, plain)) else character
