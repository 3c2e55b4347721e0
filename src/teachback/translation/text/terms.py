"""Gets the glossary's terms into the translation of one sentence.

A model that has learnt to is offered each term beside its source (Dinu et al. 2019). It reads
"the{ dogs| Hund} bark" and writes "die{ Hunde} bellen". Its braces show which words are meant for
the term, so a wrong copy is mended with no more decoding. Every vocabulary can spell them.

Any other model is left to find the terms. With either, those that it misses become stand-ins.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import regex
from rapidfuzz.fuzz import ratio

from teachback.translation.text.flags import Flag
from teachback.translation.text.glossary import Glossary, Occurrence, Term
from teachback.translation.text.letter_case import Truecaser
from teachback.translation.text.spans import FORMAT, MARKS, TAG, Masked
from teachback.translation.text.stand_ins import Template, without_stand_ins
from teachback.translation.translator import Hypothesis

SIGNS = regex.compile(r"[{|}]")
_OUR_OWN = regex.compile(r"[{|}\[\]]")
_USED = regex.compile(r"\{ ?([^{}\[\]]*)\}")
_MARKUP = regex.compile(f"[{TAG}{FORMAT}]")


@dataclass(frozen=True)
class Terms:
    glossary: Glossary
    truecaser: Truecaser
    written: str  # before its case was made ordinary
    sentence: Masked
    usable: Sequence[Occurrence]  # in `sentence`
    expected: Sequence[Occurrence]  # also the doubtful, and those with markup between their words
    are_offered: bool
    hidden: Sequence[Term] = ()  # they are among the sentence's spans

    @classmethod
    def of(
        cls, written: str, recased: Masked, glossary: Glossary, truecaser: Truecaser, offer: bool
    ) -> Self | None:
        """None for a sentence without terms. Capitals count as the sentence was written."""
        text = written if len(written) == len(recased.text) else recased.text  # as İ may differ
        found = glossary.find(text)
        expected = glossary.find(_MARKUP.sub("", text)) if _MARKUP.search(text) else found
        if not (found or expected):
            return None
        usable = [each for each in found if not each.is_doubtful]
        targets = "".join(each.term.target for each in usable)
        are_offered = offer and bool(usable) and not _OUR_OWN.search(text + targets)
        return cls(glossary, truecaser, text, recased, usable, expected, are_offered)

    @property
    def are_unaided(self) -> bool:
        return not (self.are_offered or self.hidden)

    def template(self) -> Template:
        offers = [(x.start, x.end, x.term.target) for x in self.usable if self.are_offered]
        return Template(with_braces(self.sentence.text, offers), iter(self.sentence.spans))

    def whole_translation(self) -> str | None:
        """A heading or a cell that is one term needs no model."""
        text = self.sentence.text
        for each in self.usable[:1]:
            if not (each.start or each.is_inflected or text[each.end :].strip(".:!?")):
                return each.term.target + text[each.end :]
        return None

    def best_first(self, hypotheses: list[Hypothesis]) -> list[Hypothesis]:
        if self.are_offered:
            hypotheses = [x._replace(text=self._without_braces(x.text)) for x in hypotheses]
        if not self.are_unaided:
            return hypotheses
        return sorted(hypotheses, key=lambda each: len(self.missing(each.text)))

    def missing(self, translation: str) -> list[Term]:
        return self.glossary.missing(self.usable, self._with_hidden(translation))

    def hiding_missed(self, translation: str) -> Self | None:
        """The same sentence, in which each term that the translation lacks is a span."""
        if not (missing := self.missing(translation)):
            return None
        sentence, hidden = self.sentence, list[Term]()
        for each in reversed([each for each in self.usable if each.term in missing]):
            target = each.term.target
            if self.written.isupper() and not (each.term.is_fixed or each.term.source.isupper()):
                target = self.truecaser.in_capitals(target)
            sentence = sentence.hiding(each.start, each.end, target)
            hidden.append(each.term)
        return replace(self, sentence=sentence, are_offered=False, hidden=hidden)

    def with_capital(self, translation: str) -> str:
        """A term that starts a sentence gets the capital that its source starts with."""
        starts = any(
            translation.startswith(x.term.target) and not x.term.is_fixed for x in self.usable
        )
        return (
            self.truecaser.with_capital(translation)
            if starts and self.written[0].isupper()
            else translation
        )

    def flags(self, translation: str) -> Iterator[Flag]:
        translation = self._with_hidden(translation)
        if self.glossary.missing(self.expected, translation):
            yield Flag.TERM
        if any(each.lacks_ending(translation) for each in self.usable):
            yield Flag.TERM_ENDING

    def _with_hidden(self, translation: str) -> str:
        return " . ".join([without_stand_ins(translation), *(x.target for x in self.hidden)])

    def _without_braces(self, translation: str) -> str:
        """What they hold gives way to the term that it is most like, unless it is a form of it."""
        used = list(_USED.finditer(translation))
        likeness = sorted(
            (-ratio(words[1].lower(), each.term.target.lower()), place, number)
            for place, words in enumerate(used)
            for number, each in enumerate(self.usable)
        )
        meant: dict[int, int] = {}  # for each pair of braces, its offer
        for _, place, number in likeness:
            if place not in meant and number not in meant.values():
                meant[place] = number
        for place, number in sorted(meant.items(), reverse=True):
            (start, end), term = used[place].span(1), self.usable[number].term
            form = self.glossary.as_form(translation[start:end], term)
            translation = translation[:start] + form + translation[end:]
        return str(SIGNS.sub("", translation)).strip()


def hiding_unreadable(line: Masked, glossary: Glossary, knows: Callable[[str], bool]) -> Masked:
    """A term with a character that the model lacks becomes a span, which holds its translation."""
    text = line.text
    if not all(map(knows, set(text) - set(MARKS))):
        for each in reversed(glossary.find(text)):
            if not (each.is_doubtful or all(map(knows, text[each.start : each.end]))):
                line = line.hiding(each.start, each.end, each.term.target)
    return line


def with_braces(text: str, places: Iterable[tuple[int, int, str]]) -> str:
    """Each place is a start, an end and the term to offer, of which a translation has none.

    A brace takes in the space before its word, which keeps that word's usual subwords.
    """
    for start, end, term in sorted(places, reverse=True):
        before, offer = text[:start].removesuffix(" "), f"| {term}" if term else ""
        words = text[len(before) : end] if start else f" {text[:end]}"
        text = f"{before}{{{words}{offer}}}{text[end:]}"
    return text
