"""Translates lines as people write them. Everything that is scored or shipped goes through here."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

import regex

from teachback.config.languages import Direction
from teachback.config.models import Decoding, Runtime
from teachback.corpus.normalisation import normalise
from teachback.corpus.scripts import UNSPACED_CLASS, length_in_letters
from teachback.translation.characters import Repertoire
from teachback.translation.text.access_keys import AccessKey, take_access_key
from teachback.translation.text.confidence import weigh
from teachback.translation.text.flags import Flag, faults
from teachback.translation.text.glossary import Glossary
from teachback.translation.text.letter_case import Truecaser
from teachback.translation.text.memory import Approved, Memory, NearMatch
from teachback.translation.text.sentences import between_breaks, split_sentences
from teachback.translation.text.spans import (
    DECORATION,
    FORMAT,
    MARK,
    SPELT_WORD,
    TAG,
    Masked,
    mask,
    unmask,
    without_layout,
    without_unknown,
)
from teachback.translation.text.stand_ins import Template, has_stand_ins, without_stand_ins
from teachback.translation.text.terms import SIGNS, Terms, hiding_unreadable
from teachback.translation.translator import Hypothesis, SentenceTranslator, load_system

# What lies around a sentence, and keeps its place with no help from the model.
_AROUND = f"[ {DECORATION}{TAG}{FORMAT}]"
_BEFORE = regex.compile(rf"(?:{_AROUND}|[-–—*•·▪>#+|]+ )*+")
_AFTER = regex.compile(rf"(?r)(?:{_AROUND}| [-*#|]+)*+")
_FULL_STOP = regex.compile(rf"(?r){_AROUND}*(\p{{Sentence_Terminal}}+)")
_STOPS = ".!?"
_SPACES = regex.compile(" *")
_MOST_TO_CHOOSE_FROM = 5  # hypotheses, for one that has the terms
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
    is_approved: bool = False  # all of it is from a memory
    near_match: NearMatch | None = None


@dataclass
class _Sentence:
    direction: Direction
    before: str
    template: Template
    after: str
    restore_case: Callable[[str], str]
    source: str  # its words, without spans or offers
    terms: Terms | None = None
    approved: Approved | None = None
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
        self.flags.update(faults(self.source, self.words, self.direction))
        for each in hypotheses:
            text = self.restore_case(each.text)
            found = finish(self.access_key.put_in(text) if self.access_key else text)
            if found is not None:
                found = self.terms.with_capital(found) if self.terms else found
                confidence = math.exp(each.log_probability) if without_stand_ins(each.text) else 0.0
                self.found.append(Alternative(self.before + found + self.after, confidence))

    def second_try(self) -> "_Sentence | None":
        """With a stand-in for each term that the translation lacks."""
        if not (self.terms and (hidden := self.terms.hiding_missed(self.words))):
            return None
        template, flags = hidden.template(), self.flags & {Flag.UNKNOWN_CHARACTER}
        source = template.without_spans()
        return replace(self, template=template, source=source, terms=hidden, found=[], flags=flags)

    def keep_if_better(self, other: "_Sentence") -> None:
        """A term is not worth a translation that loops or is empty."""
        assert self.terms
        assert other.terms
        is_sound = other.found and not (other.flags - self.flags) & {Flag.LOOP, Flag.EMPTY}
        if is_sound and len(other.terms.missing(other.words)) < len(self.terms.missing(self.words)):
            vars(self).update(vars(other), source=self.source)

    def finish(self) -> None:
        if self.approved:
            draft = self.found[0].text if self.found else ""
            text, self.flags = _as_approved(self.approved, draft, self.flags)
            before, after = (_SPACES.search(x)[0] for x in (self.before, self.after[::-1]))
            self.found = [Alternative(before + text + after, 1.0)]
        elif self.terms:
            self.flags.update(self.terms.flags(self.words))


class _Line(NamedTuple):
    source: str
    parts: list[_Sentence | str]  # sentences, and the text that passes through between them
    is_partly_left: bool = False
    approved: Approved | None = None

    @property
    def sentences(self) -> list[_Sentence]:
        return [part for part in self.parts if isinstance(part, _Sentence)]


class TextTranslator:
    def __init__(
        self,
        system: SentenceTranslator,
        split: bool = True,
        glossaries: Mapping[Direction, Glossary] | None = None,
    ) -> None:
        self._system, self._splits = system, split
        self._glossaries = glossaries or {}
        self._memories: Mapping[Direction, Memory] = {}
        self.directions = system.directions
        self._truecaser = cache(partial(Truecaser, system.ranks))  # for each direction
        self._repertoire = Repertoire(system.ranks)

    def with_memories(self, memories: Mapping[Direction, Memory]) -> Self:
        """In place of its own. The two share their model."""
        (other := copy(self))._memories = memories
        return other

    def translate(self, lines: Sequence[str], direction: Direction) -> list[str]:
        """One line out for each line in, in order."""
        return [each.text for each in self.review(lines, direction)]

    def review(
        self,
        lines: Sequence[str],
        direction: Direction,
        n_best: int = 1,
        near_matches: bool = False,
    ) -> list[Translation]:
        parsed = [self._parse(line, direction) for line in lines]
        sentences = [each for line in parsed for each in line.sentences]
        # An approved sentence needs a draft only to show where its markup goes.
        to_do = [x for x in sentences if not x.found and (not x.approved or x.approved.lacks)]

        for each, found in self._hypotheses(to_do, Template.with_stand_ins, direction, n_best):
            each.accept_copies(found)
        failed = [each for each in to_do if not each.found]
        for each, found in self._hypotheses(failed, Template.without_spans, direction, n_best):
            each.accept_plain(found)

        missed = [(each, again) for each in to_do if (again := each.second_try())]
        tries = [again for _, again in missed]
        for each, found in self._hypotheses(tries, Template.with_stand_ins, direction, n_best):
            each.accept_copies(found)
        for each, again in missed:
            each.keep_if_better(again)

        for each in sentences:
            each.finish()
        translations = list(map(_assemble, parsed))
        if near_matches and (memory := self._memories.get(direction)):
            nearest = cache(memory.nearest)
            return [
                x if x.is_approved else replace(x, near_match=nearest(x.source))
                for x in translations
            ]
        return translations

    def _hypotheses(
        self,
        sentences: list[_Sentence],
        show: Callable[[Template], str],
        direction: Direction,
        count: int,
    ) -> Iterator[tuple[_Sentence, list[Hypothesis]]]:
        """A sentence whose terms the model is left to find takes the best of the whole beam."""
        groups = defaultdict(list)
        for each in sentences:
            groups[bool(each.terms and each.terms.are_unaided)].append(each)
        for are_unaided, own in groups.items():
            shown = [show(each.template) for each in own]
            beams = self._n_best(shown, direction, max(count, _MOST_TO_CHOOSE_FROM * are_unaided))
            for each, beam in zip(own, beams, strict=True):
                yield each, (each.terms.best_first(beam) if each.terms else beam)[:count]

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
        if SIGNS.search(text) and self._system.takes_terms and not SIGNS.search(source):
            text = normalise(SIGNS.sub("", text))  # it marked a term where none was offered
        if approximate(source) != source:
            words = (x for x in SPELT_WORD.findall(source) if len(x) >= _SHORTEST_COPIED_WORD)
            as_written = {approximate(word): word for word in words}
            text = SPELT_WORD.sub(lambda word: as_written.get(word[0], word[0]), text)
        if text and not _IS_FINISHED.match(text):
            text += source[len(source.rstrip(_STOPS)) :]
        return hypothesis._replace(text=text)

    def _parse(self, line: str, direction: Direction) -> _Line:
        memory, glossary = self._memories.get(direction), self._glossaries.get(direction)
        approved = memory.approved(line) if memory else None
        if approved and not approved.lacks:
            return _Line(line, [], approved=approved)
        label, access_key = take_access_key(without_layout(line), self._system.ranks)
        plain, knows = mask(label), self._repertoire.knows
        readable = hiding_unreadable(plain, glossary, knows) if glossary else plain
        masked = without_unknown(readable, knows)
        unread = filter(SPELT_WORD.fullmatch, set(masked.spans) - set(readable.spans))
        is_partly_left, spans = any([_ICU_CHOICE.search(line), *unread]), iter(masked.spans)
        if not _LETTER.search(masked.text):
            text = without_layout(line) if readable == plain else unmask(masked.text, spans)
            return _Line(line, [text if masked.text else ""], is_partly_left, approved)
        parts = list[_Sentence | str]()
        for block in between_breaks(masked.text):
            follows_directly = False
            for text in split_sentences(block, direction.source) if self._splits else [block]:
                own = list(islice(spans, len(MARK.findall(text))))
                if _LETTER.search(text):
                    parts.append(sentence := self._sentence(text, own, direction))
                    sentence.follows_directly = follows_directly
                    if memory and not access_key:
                        sentence.approved = memory.approved(unmask(text, iter(own)))
                else:
                    parts.append(unmask(text, iter(own)))
                follows_directly = bool(_ENDS_AT_ITS_STOP.match(text))
        parsed = _Line(line, parts, is_partly_left, approved)
        parsed.sentences[0].access_key = access_key
        return parsed

    def _sentence(self, text: str, spans: list[str], direction: Direction) -> _Sentence:
        start, end = _BEFORE.match(text).end(), _AFTER.match(text).start()
        if (stop := _FULL_STOP.match(text, 0, end)) and not self._repertoire.covers(stop[1]):
            end = stop.start()
        truecaser, rest = self._truecaser(direction), iter(spans)
        recased = truecaser.recase(text[start:end])
        before = unmask(text[:start], rest)
        inside = list(islice(rest, len(MARK.findall(recased.text))))
        template, after = Template(recased.text, iter(inside)), unmask(text[end:], rest)
        source = template.without_spans()
        sentence = _Sentence(direction, before, template, after, recased.restore, source)
        if not self._repertoire.covers(source):
            sentence.flags.add(Flag.UNKNOWN_CHARACTER)
        if glossary := self._glossaries.get(direction):
            shown, takes_terms = Masked(recased.text, inside), self._system.takes_terms
            sentence.terms = Terms.of(text[start:end], shown, glossary, truecaser, takes_terms)
        if sentence.terms and (whole := sentence.terms.whole_translation()):
            sentence.accept_copies([Hypothesis(whole, 0.0)])
            sentence.flags.clear()
        elif sentence.terms and sentence.terms.are_offered:
            sentence.template = sentence.terms.template()
        return sentence


def load_translator(
    folder: Path,
    decoding: Decoding,
    runtime: Runtime,
    split: bool = True,
    glossaries: Mapping[Direction, Glossary] | None = None,
) -> TextTranslator:
    return TextTranslator(load_system(folder, decoding, runtime), split, glossaries)


def _as_approved(approved: Approved, draft: str, flags: Iterable[Flag]) -> tuple[str, set[Flag]]:
    """Of the draft's flags, only those about its markup still hold."""
    text, is_sure = approved.with_markup_of(draft)
    kept = {Flag.PUT_BACK, Flag.FORMATTING}.intersection(flags if approved.lacks else ())
    return text, kept if is_sure else kept | {Flag.PUT_BACK}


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
    if line.approved:
        text, flags = _as_approved(line.approved, best.text, flags)
        only = (Alternative(text, 1.0),)
        return Translation(line.source, text, 1.0, tuple(sorted(flags)), only, is_approved=True)
    # A line with no words to translate, or with an empty sentence, leaves nothing to estimate.
    drafted = [each for each in sentences if not each.approved]
    confidence = _confidence(drafted) if drafted and Flag.EMPTY not in flags else best.confidence
    is_approved = bool(sentences) and not drafted
    return Translation(
        line.source, best.text, confidence, tuple(sorted(flags)), n_best, is_approved
    )


def _confidence(sentences: list[_Sentence]) -> float:
    source = " ".join(each.source for each in sentences)
    translation = " ".join(each.words for each in sentences)
    return weigh(source, translation, max(each.surprise for each in sentences)).confidence
