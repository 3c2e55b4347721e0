"""Splits a masked line into sentences, with sentencex."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise

import regex
import sentencex

from teachback.corpus.scripts import UNSPACED_CLASS
from teachback.translation.text.spans import ARGUMENT, BREAK, DECORATION, FORMAT, TAG, WORD

# sentencex never splits inside quotation marks, and a model would drop sentences of a long speech.
_QUOTES = "\"'`´“”„‘’‚«»‹›「」『』"
_AS_SHOWN = dict.fromkeys(_QUOTES + DECORATION + TAG + FORMAT, "") | dict.fromkeys(
    WORD + ARGUMENT, "Word"
)
_MAY_END_EARLY = regex.compile(
    rf"\P{{Sentence_Terminal}}*+.[^\p{{L}}{WORD}{ARGUMENT}]*+[\p{{L}}{WORD}{ARGUMENT}]"
)
# Orthographies use ! for a click and ? for a glottal stop.
_STARTS_NO_SENTENCE = regex.compile(
    rf"(?<=[.!?][{_QUOTES}]{{0,3}})[^{UNSPACED_CLASS}]"  # !Xun, {{name}}.{{suffix}}
    rf"|(?<=[!?{_QUOTES}] )\p{{Ll}}"  # "Why?" he asked.
)
_OPENING = regex.compile(rf"(?r)(?<= )[{_QUOTES}{TAG}{FORMAT}]*")
_BETWEEN_BREAKS = regex.compile(f"[^{BREAK}]+|{BREAK}")


def between_breaks(text: str) -> list[str]:
    """The breaks among them, so that they add up to the text."""
    return list(_BETWEEN_BREAKS.findall(text))


def split_sentences(text: str, language: str) -> list[str]:
    """They add up to the text: each keeps the space that follows it."""
    if not _MAY_END_EARLY.match(text):
        return [text]
    cuts = sorted({0, *_later_starts(text, language), len(text)})
    return [text[start:end] for start, end in pairwise(cuts)]


def _later_starts(text: str, language: str) -> Iterator[int]:
    shown = [_AS_SHOWN.get(character, character) for character in text]
    ends = list(accumulate(map(len, shown)))
    for sentence in sentencex.get_sentence_boundaries(language.split("_")[0], "".join(shown))[1:]:
        blank = len(sentence["text"]) - len(sentence["text"].lstrip())
        start = bisect_right(ends, sentence["start_index"] + blank)
        if not _STARTS_NO_SENTENCE.match(text, start):
            opening = _OPENING.match(text, 0, start)
            yield opening.start() if opening else start
