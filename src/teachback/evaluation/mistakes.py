"""Error analysis: what each translation lacks or adds, found by comparing it with its reference.

Words are told apart by their frequency in training, as in compare-mt (Neubig et al. 2019).
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import regex

from teachback.corpus.filters.machine_output import loops
from teachback.corpus.folder import Row
from teachback.corpus.normalisation import for_training, numbers_in
from teachback.corpus.scripts import UNSPACED_CLASS, length_in_letters
from teachback.evaluation.metrics import MISTAKES, Scores
from teachback.evaluation.translations import Translated

RARE_BELOW = 5  # occurrences in the bitext
SHORT_BELOW = 2 / 3  # of the reference's length; a line is long above the inverse
_SLACK_LETTERS = 10  # a short line may well lose a word
# In a script without spaces, each character stands for a word.
_WORD = regex.compile(
    rf"(?V1)[\p{{L}}&&[{UNSPACED_CLASS}]]\p{{M}}*|[\p{{L}}\p{{M}}\u200c\u200d--[{UNSPACED_CLASS}]]+"
)
_FIGURE = regex.compile(r"\d+(?:[,.'\u066b\u066c]\d+| \d{3}\b)*")
_SHORTEST_NAME = 3


class Finding(NamedTuple):
    """Of one kind of mistake, in one line."""

    chances: int
    made: int
    spans: tuple[tuple[int, int], ...] = ()  # in the reference, or of what is invented


@dataclass(frozen=True)
class Analysis:
    """Of one set in one direction."""

    translated: Translated
    findings: Mapping[str, list[dict[str, Finding]]]  # by system, for each line, by kind

    @classmethod
    def of(cls, translated: Translated, bitext: Mapping[str, int]) -> Self:
        """`bitext` says how often each word is in the target side of the training pairs."""
        text = translated.text
        sources = list(map(for_training, text.sources))
        ordinary = {word for line in sources for word in _WORD.findall(line) if word.islower()}
        lines = [
            _Line(source, tuple(for_training(x) for x in references if x), bitext, ordinary)
            for source, *references in zip(sources, *text.references, strict=True)
        ]
        findings = {
            system: [dict(x.judge(for_training(y))) for x, y in zip(lines, own, strict=True)]
            for system, own in translated.hypotheses.items()
        }
        return cls(translated, findings)

    def chances(self, system: str, kind: str) -> int:
        return sum(line[kind].chances for line in self.findings[system])

    def scores(self, system: str) -> Scores:
        """A kind for which the set gives no chance is left out."""
        shares = {
            kind: sum(line[kind].made for line in self.findings[system]) / chances
            for kind in MISTAKES
            if (chances := self.chances(system, kind))
        }
        written, wanted = (
            sum(length_in_letters(for_training(line)) for line in lines)
            for lines in (self.translated.hypotheses[system], self.translated.text.references[0])
        )
        return shares | {"length_ratio": written / wanted}


def count_words(lines: Iterable[str]) -> Counter[str]:
    # Splitting at spaces first leaves the pattern only the distinct tokens, which is far quicker.
    counts = Counter[str]()
    for token, count in Counter(x for line in lines for x in line.split()).items():
        for word in _WORD.findall(token):
            counts[word.casefold()] += count
    return counts


class _Line:
    """What the references lead one to expect of any translation of a source."""

    def __init__(
        self, source: str, references: Row, bitext: Mapping[str, int], ordinary: set[str]
    ) -> None:
        self.source, self.reference = source, references[0]
        self.lengths = [length_in_letters(each) + _SLACK_LETTERS for each in references]
        self.numbers = numbers_in(source) & numbers_in(self.reference)
        self.allowed_numbers = {x for text in (source, *references) for x in numbers_in(text)}
        # A name may be inside a word, since many languages join a prefix or a case ending to it.
        self.names = {
            word: (start, start + len(word))
            for word in _WORD.findall(source)
            if word[0].isupper() and len(word) >= _SHORTEST_NAME and word.lower() not in ordinary
            if (start := self.reference.find(word)) >= 0
        }
        self.words: dict[str, list[regex.Match[str]]] = {"common": [], "rare": [], "unseen": []}
        for word in _WORD.finditer(self.reference):
            count = bitext.get(word[0].casefold(), 0)
            band = "common" if count >= RARE_BELOW else "rare" if count else "unseen"
            self.words[band].append(word)

    def judge(self, translation: str) -> Iterator[tuple[str, Finding]]:
        numbers = numbers_in(translation)
        missed, invented = self.numbers - numbers, numbers.keys() - self.allowed_numbers
        spans = _figures(self.reference, missed)
        yield "missed_numbers", Finding(self.numbers.total(), missed.total(), spans)
        yield "invented_numbers", Finding(1, bool(invented), _figures(translation, invented))

        spans = tuple(span for name, span in self.names.items() if name not in translation)
        yield "missed_names", Finding(len(self.names), len(spans), spans)

        written = count_words([translation])
        for band, words in self.words.items():
            spans = tuple(word.span() for word in words if not _take(word[0].casefold(), written))
            yield f"missed_{band}_words", Finding(len(words), len(spans), spans)

        length = length_in_letters(translation) + _SLACK_LETTERS
        yield "too_short", Finding(1, length < SHORT_BELOW * min(self.lengths))
        yield "too_long", Finding(1, SHORT_BELOW * length > max(self.lengths))
        yield "looping", Finding(1, loops(self.source, translation))


def _take(word: str, written: Counter[str]) -> bool:
    """Each word of the translation answers for one of the reference."""
    written[word] -= 1
    return written[word] >= 0


def _figures(text: str, numbers: Iterable[str]) -> tuple[tuple[int, int], ...]:
    return tuple(x.span() for x in _FIGURE.finditer(text) if numbers_in(x[0]).keys() & numbers)
