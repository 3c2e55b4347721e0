"""Finds a glossary's terms in a source, and their translations in what a model wrote."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import langcodes
import regex
from Stemmer import Stemmer

from teachback.config.languages import Direction
from teachback.corpus.normalisation import normalise
from teachback.corpus.scripts import UNSPACED_CLASS

# A word, a sign, or one character of a script without spaces.
TOKEN = regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}\p{{N}}]--[ʼ{UNSPACED_CLASS}]]++|\S\p{{M}}*+")
_ALIKE = str.maketrans("’ʼ‐‑ı", "''--i", "\u0307")  # the dot is what folding leaves of İ
_LONGEST_ENDING = 2
_SHORTEST_STEM = 5  # with no stemmer to say so, "pain" and "paint" are different words


class Term(NamedTuple):
    source: str
    target: str

    @property
    def is_fixed(self) -> bool:
        """Whether it is not to be translated, and so takes no ending either."""
        return self.source == self.target


class Occurrence(NamedTuple):
    term: Term
    start: int
    end: int
    is_inflected: bool
    # It may be another word: "bill" for the glossary's "Bill", or "infection" for its "infected".
    is_doubtful: bool

    def lacks_ending(self, translation: str) -> bool:
        """Whether the source has an ending, and the translation has the term as it is listed."""
        return self.is_inflected and _spaced(self.term.target) in _spaced(translation)


class _Forms:
    """Tells whether a word of one language is another word with an ending."""

    def __init__(self, language: str) -> None:
        try:
            code = langcodes.Language.get(language.partition("_")[0]).language
            stem = Stemmer(code, 0).stemWord
        except KeyError:  # Snowball has about thirty languages
            stem = None
        self._has_stemmer = bool(stem)
        self.stem = lru_cache(maxsize=1 << 17)(
            lambda word: stem(_folded(word)) if stem else _folded(word)[:_SHORTEST_STEM]
        )

    def fit(self, words: Sequence[str], bases: Sequence[str]) -> bool:
        if words == bases:
            return True
        return len(words) == len(bases) and all(map(self._fits, words, bases))

    def _fits(self, word: str, base: str) -> bool:
        if self.stem(word) != self.stem(base):
            return False
        word, base = _folded(word), _folded(base)
        is_close = 0 <= len(word) - len(base) <= _LONGEST_ENDING
        return is_close and (self._has_stemmer or word.startswith(base))


class Glossary:
    def __init__(self, terms: Iterable[tuple[str, str]], direction: Direction) -> None:
        self._source, self._target = map(_Forms, direction.languages)
        self._terms = defaultdict[tuple[str, ...], list[Term]](list)  # by their words' stems
        self._lengths = defaultdict[str, set[int]](set)  # in tokens, by the first stem
        for term in map(Term._make, terms):
            stems = tuple(map(self._source.stem, TOKEN.findall(term.source)))
            self._terms[stems].append(term)
            self._lengths[stems[0]].add(len(stems))

    def find(self, text: str) -> list[Occurrence]:
        """From left to right, and the longest of those that start at one word."""
        stems = tuple(map(self._source.stem, TOKEN.findall(text)))
        if self._lengths.keys().isdisjoint(stems):
            return []
        tokens = list(TOKEN.finditer(text))
        found = list[Occurrence]()
        for first, stem in enumerate(stems):
            if stem not in self._lengths or (found and tokens[first].start() < found[-1].end):
                continue
            candidates = [
                occurrence
                for length in self._lengths[stem]
                for term in self._terms.get(stems[first : first + length], ())
                for occurrence in self._occurrence(term, tokens[first : first + length])
            ]
            if candidates:
                found.append(min(candidates, key=_rank))
        return found

    def as_form(self, text: str, term: Term) -> str:
        """The text if it is the term's translation with an ending, and else that translation."""
        words, bases = TOKEN.findall(text), TOKEN.findall(term.target)
        is_form = not term.is_fixed and self._target.fit(words, bases)
        return text if is_form and not _lacks_capital(words, bases) else term.target

    def missing(self, occurrences: Iterable[Occurrence], translation: str) -> list[Term]:
        """A term is listed as often as the translation is short of it."""
        words, missing = TOKEN.findall(translation), []
        stems = list(map(self._target.stem, words))
        for term, wanted in Counter(each.term for each in occurrences).items():
            bases = TOKEN.findall(term.target)
            first = self._target.stem(bases[0])
            runs = (words[at : at + len(bases)] for at, stem in enumerate(stems) if stem == first)
            if term.is_fixed:
                count = sum(run in (bases, list(map(str.upper, bases))) for run in runs)
            else:
                count = sum(self._target.fit(run, bases) for run in runs)
            missing += [term] * (wanted - count)
        return missing

    def accuracy(self, sources: Iterable[str], translations: Iterable[str]) -> dict[str, float]:
        """As a score: the percentage of the sources' terms that were used, if they have any."""
        found = [[x for x in self.find(normalise(line)) if not x.is_doubtful] for line in sources]
        missing = sum(map(len, map(self.missing, found, translations)))
        return {"terms": 100 * (1 - missing / total)} if (total := sum(map(len, found))) else {}

    def _occurrence(self, term: Term, tokens: Sequence[regex.Match[str]]) -> Iterator[Occurrence]:
        words, bases = [token[0] for token in tokens], TOKEN.findall(term.source)
        if not self._source.fit(words, bases):
            return
        if words == bases:
            yield Occurrence(term, tokens[0].start(), tokens[-1].end(), False, False)
            return
        folded = list(zip(map(_folded, words), map(_folded, bases), strict=True))
        is_inflected = any(word != base for word, base in folded)
        is_changed = not all(word.startswith(base[:-1]) for word, base in folded)
        is_doubtful = is_changed or _lacks_capital(words, bases)
        is_name = term.is_fixed or any(base[1:] != base[1:].lower() for base in bases)  # as WHO is
        if not (is_name and (is_inflected or is_doubtful)):
            yield Occurrence(term, tokens[0].start(), tokens[-1].end(), is_inflected, is_doubtful)


def _lacks_capital(words: Sequence[str], bases: Sequence[str]) -> bool:
    return any(
        theirs.isupper() and ours.islower()
        for word, base in zip(words, bases, strict=True)
        for ours, theirs in zip(word, base, strict=False)
    )


def _rank(found: Occurrence) -> tuple[bool, int, bool, bool]:
    return found.is_doubtful, -found.end, found.is_inflected, found.term.source.islower()


def _spaced(text: str) -> str:
    return f" {' '.join(map(_folded, TOKEN.findall(text)))} "


def _folded(word: str) -> str:
    return word.lower() if word.isascii() and word.isalnum() else word.casefold().translate(_ALIKE)
