"""Translates lines as people write them. Everything that is scored or shipped goes through here."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from pathlib import Path

import regex

from teachback.config.languages import Direction
from teachback.config.models import Decoding, Runtime
from teachback.corpus.scripts import UNSPACED_CLASS
from teachback.translation.text.casing import Truecaser
from teachback.translation.text.flags import Flag, faults
from teachback.translation.text.sentences import between_breaks, split_sentences
from teachback.translation.text.spans import DECORATION, FORMAT, TAG, mask, unmask, without_layout
from teachback.translation.text.stand_ins import Template, without_stand_ins
from teachback.translation.translator import Hypothesis, Translator, load_system

# What lies around a sentence, and keeps its place with no help from the model.
_AROUND = f"[ {DECORATION}{TAG}{FORMAT}]"
_BEFORE = regex.compile(rf"(?:{_AROUND}|[-–—*•·▪>#+|]+ )*+")
_AFTER = regex.compile(rf"(?r)(?:{_AROUND}| [-*#|]+)*+")
_FULL_STOP = regex.compile(rf"(?r){_AROUND}*(\p{{Sentence_Terminal}}+)")
_STOPS = ".!?"
# Thai and its like end a sentence with no stop.
_IS_FINISHED = regex.compile(rf"(?r)[\p{{Sentence_Terminal}}{UNSPACED_CLASS}][\p{{P}}\p{{M}}]*")
_LETTER = regex.compile(r"\p{L}")
_ICU_CHOICE = regex.compile(r"\{ *\w+ *, *(?:plural|select)")  # a placeholder with text inside
_ENDS_WITHOUT_A_SPACE = regex.compile(r"(?r)[。！？][\p{Pe}\p{Pf}]*")


@dataclass(frozen=True)
class Alternative:
    text: str
    confidence: float


@dataclass(frozen=True)
class Translation:
    """One line's translation, with what a reviewer needs."""

    source: str
    text: str
    # From 0 to 1: the geometric mean of the subwords' probabilities, in its least sure sentence.
    confidence: float
    flags: tuple[Flag, ...]
    n_best: tuple[Alternative, ...]  # `text` first


@dataclass
class _Sentence:
    before: str
    template: Template
    after: str
    restore_case: Callable[[str], str]
    follows_directly: bool  # with no space after the sentence before it, as in Chinese
    found: list[Alternative] = field(default_factory=list)
    flags: set[Flag] = field(default_factory=set)

    def accept_copies(self, hypotheses: list[Hypothesis]) -> None:
        """Nothing, unless the best hypothesis has copied every stand-in."""
        if self.template.fill(hypotheses[0].text) is not None:
            self._accept(hypotheses, self.template.fill, without_stand_ins(hypotheses[0].text))

    def accept_plain(self, hypotheses: list[Hypothesis]) -> None:
        self._accept(hypotheses, self.template.put_back, hypotheses[0].text)
        marks = set(self.template.marks)
        self.flags |= {Flag.FORMATTING if mark == FORMAT else Flag.PUT_BACK for mark in marks}

    def _accept(
        self, hypotheses: list[Hypothesis], finish: Callable[[str], str | None], words: str
    ) -> None:
        self.flags.update(faults(without_stand_ins(self.template.with_stand_ins()), words))
        for each in hypotheses:
            if (text := finish(self.restore_case(each.text))) is not None:
                confidence = math.exp(each.log_probability) if each.text else 0.0
                self.found.append(Alternative(self.before + text + self.after, confidence))


class TextTranslator:
    def __init__(self, system: Translator, split: bool = True) -> None:
        self._system, self._splits = system, split
        self.directions = system.directions
        self._truecaser = cache(partial(Truecaser, system.ranks))  # for each direction
        self._knows = lru_cache(maxsize=1 << 16)(lambda text: None not in system.ranks(text))

    def translate(self, lines: Sequence[str], direction: Direction) -> list[str]:
        """One line out for each line in, in order."""
        return [each.text for each in self.review(lines, direction)]

    def review(
        self, lines: Sequence[str], direction: Direction, n_best: int = 1
    ) -> list[Translation]:
        parsed = [list(self._parse(line, direction)) for line in lines]
        sentences = [part for parts in parsed for part in parts if isinstance(part, _Sentence)]

        shown = [each.template.with_stand_ins() for each in sentences]
        for each, found in zip(sentences, self._n_best(shown, direction, n_best), strict=True):
            each.accept_copies(found)
        failed = [each for each in sentences if not each.found]
        shown = [each.template.without_spans() for each in failed]
        for each, found in zip(failed, self._n_best(shown, direction, n_best), strict=True):
            each.accept_plain(found)
        return list(map(_assemble, lines, parsed))

    def _n_best(self, shown: list[str], direction: Direction, count: int) -> list[list[Hypothesis]]:
        """A model that learnt from phrases takes a full stop for a word, and writes none itself.

        So a sentence that comes back with no stop is translated again without, and gets it back.
        """
        distinct = list(dict.fromkeys(shown))  # documents repeat themselves
        found = dict(zip(distinct, self._system.n_best(distinct, direction, count), strict=True))
        bare = {
            text: text.rstrip(_STOPS)
            for text, (best, *_) in found.items()
            if text.endswith(tuple(_STOPS)) and not _IS_FINISHED.match(best.text)
        }
        again = self._system.n_best(list(bare.values()), direction, count)
        for (text, phrase), hypotheses in zip(bare.items(), again, strict=True):
            best, stop = hypotheses[0], text[len(phrase) :]
            if best.text and not _IS_FINISHED.match(best.text):
                found[text] = [each._replace(text=each.text + stop) for each in hypotheses]
        return [found[each] for each in shown]

    def _parse(self, line: str, direction: Direction) -> Iterator[_Sentence | str]:
        """Sentences, and the text that passes through between them."""
        masked = mask(line, self._knows)
        if masked.text and not _LETTER.search(masked.text):
            yield without_layout(line)
            return
        spans = iter(masked.spans)
        for block in between_breaks(masked.text):
            follows_directly = False
            for text in split_sentences(block, direction.source) if self._splits else [block]:
                if _LETTER.search(text):
                    yield self._sentence(text, spans, follows_directly, direction)
                else:
                    yield unmask(text, spans)
                follows_directly = not text.endswith(" ")

    def _sentence(
        self, text: str, spans: Iterator[str], follows_directly: bool, direction: Direction
    ) -> _Sentence:
        start, end = _BEFORE.match(text).end(), _AFTER.match(text).start()
        if (stop := _FULL_STOP.match(text, 0, end)) and not self._knows(stop[1]):
            end = stop.start()
        recased = self._truecaser(direction).recase(text[start:end])
        before, template = unmask(text[:start], spans), Template(recased.text, spans)
        after = unmask(text[end:], spans)
        return _Sentence(before, template, after, recased.restore, follows_directly)


def load_translator(
    folder: Path, decoding: Decoding, runtime: Runtime, split: bool = True
) -> TextTranslator:
    return TextTranslator(load_system(folder, decoding, runtime), split)


def _assemble(line: str, parts: list[_Sentence | str]) -> Translation:
    """The line's nth best is made of the nth best of each sentence, or of its last."""
    sentences = [part for part in parts if isinstance(part, _Sentence)]
    flags = {flag for each in sentences for flag in each.flags}
    has_unknown_words = not sentences and _LETTER.search(mask(line, lambda _: True).text)
    if has_unknown_words or _ICU_CHOICE.search(line):
        flags.add(Flag.UNTRANSLATED)
    by_text: dict[str, Alternative] = {}
    for rank in range(max((len(each.found) for each in sentences), default=1)):
        text, confidence = "", 0.0 if Flag.UNTRANSLATED in flags else 1.0
        for part in parts:
            if isinstance(part, str):
                text += part
                continue
            chosen = part.found[min(rank, len(part.found) - 1)]
            if part.follows_directly and not _ENDS_WITHOUT_A_SPACE.match(text):
                text += " "
            text, confidence = text + chosen.text, min(confidence, chosen.confidence)
        by_text.setdefault(text, Alternative(text, confidence))
    best, *_ = n_best = tuple(by_text.values())
    return Translation(line, best.text, best.confidence, tuple(sorted(flags)), n_best)
