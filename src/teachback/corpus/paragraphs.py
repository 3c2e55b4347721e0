"""Splits paragraphs into sentences, which are what models learn from and translate."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import groupby

from teachback.corpus.normalisation import for_training, matching_key
from teachback.corpus.readers.segments import Segment
from teachback.corpus.scripts import length_in_letters

_LONGEST_UNSPLIT = 300  # letters; splitting shorter lines would mostly add the splitter's mistakes
_MOST_SENTENCES_HELD_OUT = 10  # in one line of a dev or test set
# sentencex never splits inside quotation marks, and many languages use some of them as letters.
_QUOTES = "\"'`“”„‘’‚«»‹›「」『』"
_HIDE_QUOTES = str.maketrans(_QUOTES, " " * len(_QUOTES))
_CLOSING = re.compile(f"[{_QUOTES}]*")


@dataclass
class Paragraphs:
    languages: Sequence[str]
    held_out: Set[str]  # matching keys
    count: int = 0  # of those that have been split

    def split(self, segments: Iterable[Segment]) -> Iterator[Segment]:
        """Each sentence has its paragraph's place.

        Of bitext, only what was reviewed is split: we translated it sentence by sentence.
        """
        for segment in self._with_held_out_whole(segments):
            may_split = not segment.fault and (len(self.languages) == 1 or segment.is_reviewed)
            if may_split and max(map(length_in_letters, segment.texts)) > _LONGEST_UNSPLIT:
                texts = map(for_training, segment.texts)
                sides = list(map(list, map(self._sentences, texts, self.languages)))
                if len(sides[0]) == len(sides[-1]) > 1:
                    self.count += 1
                    yield from (segment._replace(texts=row) for row in zip(*sides, strict=True))
                    continue
            yield segment

    def _with_held_out_whole(self, segments: Iterable[Segment]) -> Iterator[Segment]:
        """A document's paragraphs come split, so a test line in one is put together again."""
        for place, own in groupby(segments, lambda x: isinstance(x.number, str) and x.place):
            if place:
                yield from self._rejoined(list(own))
            else:
                yield from own

    def _rejoined(self, paragraph: list[Segment]) -> Iterator[Segment]:
        def joined(start: int, stop: int) -> Segment:
            sides = zip(*(each.texts for each in paragraph[start:stop]), strict=True)
            return paragraph[start]._replace(texts=tuple(map(" ".join, sides)), fault=None)

        def is_held_out(segment: Segment) -> bool:
            return any(matching_key(text) in self.held_out for text in segment.texts)

        start, end = 0, len(paragraph)
        while start < end:
            stops = [*range(start + 2, min(end, start + _MOST_SENTENCES_HELD_OUT) + 1)]
            stops += [end] if start == 0 and end > _MOST_SENTENCES_HELD_OUT else []
            stop = max((x for x in stops if is_held_out(joined(start, x))), default=None)
            yield joined(start, stop) if stop else paragraph[start]
            start = stop or start + 1

    def _sentences(self, text: str, language: str) -> Iterator[str]:
        """A test line of several sentences stays whole, or the filters would not know it."""
        ends = [len(text)] if matching_key(text) in self.held_out else _ends(text, language)
        start = 0
        for number, end in enumerate(ends):
            if end > start:
                further = ends[number : number + _MOST_SENTENCES_HELD_OUT]
                held = (x for x in further if matching_key(text[start:x]) in self.held_out)
                stop = max(held, default=end)
                yield text[start:stop].strip()
                start = stop


def _ends(text: str, language: str) -> list[int]:
    import sentencex

    found = sentencex.get_sentence_boundaries(language.split("_")[0], text.translate(_HIDE_QUOTES))
    ends = []
    for sentence in found[:-1]:
        closing = _CLOSING.match(text, sentence["start_index"] + len(sentence["text"].rstrip()))
        assert closing
        end = closing.end()
        if not (closing[0] and text[end : end + 2].islower()):  # as in "Why?" he asked.
            ends.append(end)
    return [*ends, len(text)]
