"""What the model is told about a line: the instruction, its terms, and similar training pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from teachback.corpus.folder import Row
from teachback.corpus.normalisation import matching_key
from teachback.corpus.scripts import is_unspaced
from teachback.translation.text.glossary import Term

_TERMS = "Use these translations of terms, in the form that the grammar needs:"


@dataclass(frozen=True)
class Question:
    """One line, so that no reply can be taken for another line's."""

    instruction: str
    examples: list[Row]  # the most similar last
    line: str
    terms: Sequence[Term] = ()

    @property
    def messages(self) -> list[dict[str, str]]:
        terms = [f"{source} = {target}" for source, target in self.terms]
        turns = [("system", "\n".join([self.instruction, *([_TERMS] if terms else []), *terms]))]
        for source, target in self.examples:
            turns += [("user", source), ("assistant", target)]
        return [{"role": role, "content": text} for role, text in [*turns, ("user", self.line)]]


class SimilarPairs:
    """By the runs of characters in their sources, which need no tokeniser or stemmer."""

    def __init__(self, pairs: Sequence[Row]) -> None:
        self._pairs, sources = pairs, [source for source, _ in pairs]
        length = 2 if is_unspaced(" ".join(sources[:100])) else 4
        self._weights = TfidfVectorizer(analyzer="char_wb", ngram_range=(length, length))
        self._by_run = self._weights.fit_transform(sources).T.tocsr()

    def nearest(self, line: str, count: int) -> list[Row]:
        """Never the line's own pair: a teacher of the bitext would just copy the reference."""
        own = matching_key(line)
        others = (pair for pair in self._ranked(line) if matching_key(pair[0]) != own)
        return list(islice(others, count))[::-1]

    def _ranked(self, line: str) -> Iterator[Row]:
        (similarities,) = (self._weights.transform([line]) @ self._by_run).toarray()
        return (self._pairs[index] for index in np.argsort(-similarities, kind="stable"))
