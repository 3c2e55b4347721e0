"""Translates lines as people write them. Everything that is scored or shipped goes through here."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import regex

from teachback.config.languages import Direction
from teachback.config.models import Decoding, Runtime
from teachback.corpus.scripts import UNSPACED_CLASS, length_in_letters
from teachback.translation.characters import Repertoire
from teachback.translation.text.access_keys import AccessKey, take_access_key
from teachback.translation.text.casing import Truecaser
from teachback.translation.text.confidence import weigh
from teachback.translation.text.flags import Flag, faults
from teachback.translation.text.sentences import between_breaks, split_sentences
from teachback.translation.text.spans import (
    DECORATION,
    FORMAT,
    SPELT_WORD,
    TAG,
    mask,
    unmask,
    without_layout,
)
from teachback.translation.text.stand_ins import Template, has_stand_ins, without_stand_ins
from teachback.translation.translator import Hypothesis, Translator, load_system

# What lies around a sentence, and keeps its place with no help from the model.
_AROUND = f"[ {DECORATION}{TAG}{FORMAT}]"
_BEFORE = regex.compile(rf"(?:{_AROUND}|[-–—*•·▪>#+|]+ )*+")
_AFTER = regex.compile(rf"(?r)(?:{_AROUND}| [-*#|]+)*+")
_FULL_STOP = regex.compile(rf"(?r){_AROUND}*(\p{{Sentence_Terminal}}+)")
_STOPS = ".!?"
_SHORTEST_COPIED_WORD = 3  # a shorter one may well be the target language's own
# Thai and its like end a sentence with no stop.
_IS_FINISHED = regex.compile(rf"(?r)[\p{{Terminal_Punctuation}}…{UNSPACED_CLASS}][\p{{P}}\p{{M}}]*")
_LETTER = regex.compile(r"\p{L}")
_ICU_CHOICE = regex.compile(r"\{ *\w+ *, *(?:plural|select)")  # a placeholder with text inside
_ENDS_AT_ITS_STOP = regex.compile(r"(?r)\p{Sentence_Terminal}[^\s\p{Sentence_Terminal}]*+")
_ENDS_WITHOUT_A_SPACE = regex.compile(r"(?r)[。！？][\p{Pe}\p{Pf}]*")
_STARTS_WITHOUT_A_SPACE = regex.compile(rf"\P{{L}}*+[{UNSPACED_CLASS}]")


@dataclass(frozen=True)
class Alternative:
    text: str
    # From 0 to 1: the geometric mean of the subwords' probabilities, in its least sure sentence.
    confidence: float


@dataclass(frozen=True)
class Translation:
    """One line's translation, with what a reviewer needs."""

    source: str
    text: str
    confidence: float  # from 0 to 1, for putting the worst lines first
    flags: tuple[Flag, ...]
    n_best: tuple[Alternative, ...]  # `text` first


@dataclass
class _Sentence:
    direction: Direction
    before: str
    template: Template
    after: str
    restore_case: Callable[[str], str]
    follows_directly: bool = False  # with no space after the sentence before it, as in Chinese
    access_key: AccessKey | None = None
    found: list[Alternative] = field(default_factory=list)
    flags: set[Flag] = field(default_factory=set)
    words: str = ""  # of the best translation
    surprise: float = 0  # at each of their letters, in nats

    def accept_copies(self, hypotheses: list[Hypothesis]) -> None:
        """Nothing, unless the best hypothesis has copied every stand-in, and made up none."""
        if self.template.fill(hypotheses[0].text) is not None:
            self._accept(hypotheses, self.template.fill)

    def accept_plain(self, hypotheses: list[Hypothesis]) -> None:
        self._accept(hypotheses, self.template.put_back)
        marks = set(self.template.marks)
        self.flags |= {Flag.FORMATTING if mark == FORMAT else Flag.PUT_BACK for mark in marks}
        if has_stand_ins(hypotheses[0].text):
            self.flags.add(Flag.INVENTED)

    def _accept(self, hypotheses: list[Hypothesis], finish: Callable[[str], str | None]) -> None:
        best = hypotheses[0]
        self.words = without_stand_ins(best.text)
        self.surprise = max(
            0, -best.log_probability * best.pieces / (length_in_letters(best.text) + 1)
        )
        self.flags.update(faults(self.template.without_spans(), self.words, self.direction))
        for each in hypotheses:
            text = self.restore_case(each.text)
            found = finish(self.access_key.put_in(text) if self.access_key else text)
            if found is not None:
                confidence = math.exp(each.log_probability) if without_stand_ins(each.text) else 0.0
                self.found.append(Alternative(self.before + found + self.after, confidence))


class _Line(NamedTuple):
    source: str
    parts: list[_Sentence | str]  # sentences, and the text that passes through between them
    is_partly_left: bool

    @property
    def sentences(self) -> list[_Sentence]:
        return [part for part in self.parts if isinstance(part, _Sentence)]


class TextTranslator:
    def __init__(self, system: Translator, split: bool = True) -> None:
        self._system, self._splits = system, split
        self.directions = system.directions
        self._truecaser = cache(partial(Truecaser, system.ranks))  # for each direction
        self._repertoire = Repertoire(system.ranks)

    def translate(self, lines: Sequence[str], direction: Direction) -> list[str]:
        """One line out for each line in, in order."""
        return [each.text for each in self.review(lines, direction)]

    def review(
        self, lines: Sequence[str], direction: Direction, n_best: int = 1
    ) -> list[Translation]:
        parsed = [self._parse(line, direction) for line in lines]
        sentences = [each for line in parsed for each in line.sentences]

        shown = [each.template.with_stand_ins() for each in sentences]
        for each, found in zip(sentences, self._n_best(shown, direction, n_best), strict=True):
            each.accept_copies(found)
        failed = [each for each in sentences if not each.found]
        shown = [each.template.without_spans() for each in failed]
        for each, found in zip(failed, self._n_best(shown, direction, n_best), strict=True):
            each.accept_plain(found)
        return list(map(_assemble, parsed))

    def _n_best(self, shown: list[str], direction: Direction, count: int) -> list[list[Hypothesis]]:
        distinct = list(dict.fromkeys(shown))  # documents repeat themselves
        spelt = list(map(self._repertoire.approximate, distinct))
        found = dict(zip(distinct, self._system.n_best(spelt, direction, count), strict=True))
        return [[self._mended(each, text) for each in found[text]] for text in shown]

    def _mended(self, hypothesis: Hypothesis, source: str) -> Hypothesis:
        """A word that is copied gets its spelling back, and a sentence its full stop.

        A model that learnt from phrases writes none.
        """
        text, approximate = hypothesis.text, self._repertoire.approximate
        if approximate(source) != source:
            words = (x for x in SPELT_WORD.findall(source) if len(x) >= _SHORTEST_COPIED_WORD)
            as_written = {approximate(word): word for word in words}
            text = SPELT_WORD.sub(lambda word: as_written.get(word[0], word[0]), text)
        if text and not _IS_FINISHED.match(text):
            text += source[len(source.rstrip(_STOPS)) :]
        return hypothesis._replace(text=text)

    def _parse(self, line: str, direction: Direction) -> _Line:
        label, access_key = take_access_key(without_layout(line), self._system.ranks)
        masked = mask(label, self._repertoire.knows)
        is_partly_left = any([_ICU_CHOICE.search(line), *map(SPELT_WORD.fullmatch, masked.spans)])
        if not _LETTER.search(masked.text):
            return _Line(line, [without_layout(line) if masked.text else ""], is_partly_left)
        spans, parts = iter(masked.spans), list[_Sentence | str]()
        for block in between_breaks(masked.text):
            follows_directly = False
            for text in split_sentences(block, direction.source) if self._splits else [block]:
                if _LETTER.search(text):
                    parts.append(sentence := self._sentence(text, spans, direction))
                    sentence.follows_directly = follows_directly
                else:
                    parts.append(unmask(text, spans))
                follows_directly = bool(_ENDS_AT_ITS_STOP.match(text))
        parsed = _Line(line, parts, is_partly_left)
        parsed.sentences[0].access_key = access_key
        return parsed

    def _sentence(self, text: str, spans: Iterator[str], direction: Direction) -> _Sentence:
        start, end = _BEFORE.match(text).end(), _AFTER.match(text).start()
        if (stop := _FULL_STOP.match(text, 0, end)) and not self._repertoire.covers(stop[1]):
            end = stop.start()
        recased = self._truecaser(direction).recase(text[start:end])
        before, template = unmask(text[:start], spans), Template(recased.text, spans)
        after = unmask(text[end:], spans)
        sentence = _Sentence(direction, before, template, after, recased.restore)
        if not self._repertoire.covers(template.without_spans()):
            sentence.flags.add(Flag.UNKNOWN_CHARACTER)
        return sentence


def load_translator(
    folder: Path, decoding: Decoding, runtime: Runtime, split: bool = True
) -> TextTranslator:
    return TextTranslator(load_system(folder, decoding, runtime), split)


def _assemble(line: _Line) -> Translation:
    """The line's nth best is made of the nth best of each sentence, or of its last."""
    sentences = line.sentences
    flags = {flag for each in sentences for flag in each.flags}
    if line.is_partly_left:
        flags.add(Flag.UNTRANSLATED)
    by_text: dict[str, Alternative] = {}
    for rank in range(max((len(each.found) for each in sentences), default=1)):
        texts, confidence = [""], 0.0 if flags and not sentences else 1.0
        for part in line.parts:
            if isinstance(part, str):
                texts.append(part)
                continue
            chosen = part.found[min(rank, len(part.found) - 1)]
            if part.follows_directly and not (
                _ENDS_WITHOUT_A_SPACE.match(texts[-1]) or _STARTS_WITHOUT_A_SPACE.match(chosen.text)
            ):
                texts.append(" ")
            texts.append(chosen.text)
            confidence = min(confidence, chosen.confidence)
        by_text.setdefault(text := "".join(texts), Alternative(text, confidence))
    best, *_ = n_best = tuple(by_text.values())
    # A line with no words to translate, or with an empty sentence, leaves nothing to estimate.
    confidence = (
        _confidence(sentences) if sentences and Flag.EMPTY not in flags else best.confidence
    )
    return Translation(line.source, best.text, confidence, tuple(sorted(flags)), n_best)


def _confidence(sentences: list[_Sentence]) -> float:
    source = " ".join(each.template.without_spans() for each in sentences)
    translation = " ".join(each.words for each in sentences)
    return weigh(source, translation, max(each.surprise for each in sentences)).confidence
