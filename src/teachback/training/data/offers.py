"""Teaches a model to use the terms that it is offered, with terms out of its own training text."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from teachback.corpus.folder import Row
from teachback.corpus.lexicon import Lexicon
from teachback.translation.text.glossary import TOKEN
from teachback.translation.text.terms import SIGNS, with_braces

_SHARE_OF_PAIRS = 1 / 16
_PAIRS_FOR_THE_LEXICON = 20_000
_LEAST_PROBABILITY = 0.25
_TERMS_IN_A_PAIR = (1, 1, 2, 3)
_SHORTEST_BASE = 4  # letters


def with_offers(rows: Iterable[Row], source_column: int = 0) -> Iterator[Row]:
    """The same pairs, of which a few have terms offered in the source and marked in the target."""
    rows, order = iter(rows), -1 if source_column else 1
    first = list(islice(rows, _PAIRS_FOR_THE_LEXICON))
    offers, rng = Offers([row[::order] for row in first]), random.Random(0)
    for row in chain(first, rows):
        is_chosen = rng.random() < _SHARE_OF_PAIRS
        yield (
            offers.example(row[source_column], row[1 - source_column], rng)[::order]
            if is_chosen
            else row
        )


class Offers:
    def __init__(self, pairs: Sequence[Row]) -> None:
        words = [(TOKEN.findall(source), TOKEN.findall(target)) for source, target in pairs]
        self._counts = Counter(word for _, target in words for word in target)
        self._translations = {
            word: translation
            for word, (translation, probability) in Lexicon.learn(words).best().items()
            if probability >= _LEAST_PROBABILITY and word[0].isalpha() and translation[0].isalpha()
        }

    def example(self, source: str, target: str, rng: random.Random) -> tuple[str, str]:
        """Terms come from the rarer words, which a model must copy because it hardly knows them."""
        if SIGNS.search(source + target):
            return source, target
        ours, theirs = (list(TOKEN.finditer(side)) for side in (source, target))
        links = self._links([x[0] for x in ours], [x[0] for x in theirs])
        rarer = sorted(links, key=lambda x: self._counts[theirs[links[x]][0]])[
            : len(links) // 2 + 1
        ]
        offered, used = [], []
        for first in rng.sample(rarer, min(len(rarer), rng.choice(_TERMS_IN_A_PAIR))):
            if first not in links:  # it is the second word of a term
                continue
            last, places = first, [links.pop(first)]
            if abs(links.get(first + 1, -2) - places[0]) == 1 and rng.random() < 0.5:
                places.append(links.pop(last := first + 1))
            start, end = theirs[min(places)].start(), theirs[max(places)].end()
            offered.append(
                (ours[first].start(), ours[last].end(), self._base(target[start:end], rng))
            )
            used.append((start, end, ""))
        return with_braces(source, offered), with_braces(target, used)

    def _links(self, source: list[str], target: list[str]) -> dict[int, int]:
        """The places of words that translate each other, and of which neither side has another."""
        translations = list(map(self._translations.get, source))
        return {
            place: target.index(word)
            for place, word in enumerate(translations)
            if word and translations.count(word) == target.count(word) == 1
        }

    def _base(self, term: str, rng: random.Random) -> str:
        """At times without its ending, as a glossary would list it, so that the model adds one."""
        bases = [x for x in (term[:-1], term[:-2]) if len(x) >= _SHORTEST_BASE and self._counts[x]]
        return rng.choice([term, *bases[-1:]])
