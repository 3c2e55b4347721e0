"""A model sees [1], [2], ... in place of the spans inside a sentence, and should copy them.

Every vocabulary can spell these, so a model needs no special subwords and no setting.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex

from teachback.translation.text.spans import (
    ARGUMENT,
    DECORATION,
    FORMAT,
    MARK,
    MARKS,
    TAG,
    WORD,
    unmask,
)

STAND_IN = regex.compile(r"\[ ?(\d{1,4}) ?\]")
_STAND_IN_OR_BRACKET = regex.compile(r"\[ ?\d++ ?\]|[\[\]]")
# These share one stand-in: <b> {name}, {hour}:{minute}.
_LINK = rf"(?<=[{WORD}{ARGUMENT}])[^\s\p{{L}}{MARKS}]{{1,4}}(?=[{WORD}{ARGUMENT}])"
_NEIGHBOURS = regex.compile(f"([{MARKS}](?:(?: |{_LINK})?[{MARKS}])*+)")
_TAKES_NO_SPACE_BEFORE = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}\p{Pf}%'\"-]")
_TAKES_NO_SPACE_AFTER = regex.compile(r"[\p{Ps}\p{Pi}'\"-]")
_FIRST_TOKEN, _LAST_TOKEN = (regex.compile(rf"{flag}(?:\w++|.)?") for flag in ("", "(?r)"))
WORD_END = regex.compile(r"(?<=\S)(?= )|(?<=[^\p{P}\s])(?=\p{P}*$)")


class _Edge(NamedTuple):
    """How a group of spans met the source's text on one side."""

    neighbour: str  # a word or a sign
    touches: bool
    clings: bool  # to any word, as </b> does to the one that it ends

    def gap(self, neighbour: str, takes_no_space: regex.Pattern[str]) -> str:
        """As in the source if the same neighbour is there, and otherwise as for a word."""
        if neighbour and neighbour.casefold() == self.neighbour.casefold():
            return "" if self.touches else " "
        return "" if self.clings or takes_no_space.match(neighbour) else " "


@dataclass(frozen=True)
class _Group:
    marks: str
    text: str
    share_before: float  # of the sentence's words
    left: _Edge
    right: _Edge

    @property
    def may_move(self) -> bool:
        return not self.marks.strip(WORD + DECORATION)

    def stand_in(self, number: int) -> "_Group":
        """It stands apart from words, as it does in training."""
        left, right = (
            _Edge("" if edge.touches else edge.neighbour, touches=False, clings=False)
            for edge in (self.left, self.right)
        )
        return _Group(WORD, f"[{number}]", self.share_before, left, right)


class Template:
    """One sentence, as text with groups of spans in between."""

    def __init__(self, masked: str, spans: Iterator[str]) -> None:
        parts = _NEIGHBOURS.split(masked)
        self.texts: list[str] = parts[::2]
        counts = [sum(any(map(str.isalnum, x)) for x in text.split()) for text in self.texts]
        words_so_far = list(accumulate(counts))
        self._groups = [
            _Group(
                "".join(MARK.findall(marks)),
                unmask(marks, spans),
                words / max(1, words_so_far[-1]),
                *_edges(before, marks, after),
            )
            for marks, (before, after), words in zip(
                parts[1::2], pairwise(self.texts), words_so_far, strict=False
            )
        ]

    @property
    def marks(self) -> str:
        return "".join(group.marks for group in self._groups)

    def with_stand_ins(self) -> str:
        return _join(self.texts, [each.stand_in(n) for n, each in enumerate(self._groups, 1)])

    def without_spans(self) -> str:
        return _closed_up(self.texts)

    def fill(self, translation: str) -> str | None:
        """None unless each stand-in came back once, and those of markup in their order."""
        parts = STAND_IN.split(translation)
        order = [int(number) - 1 for number in parts[1::2]]
        if sorted(order) != list(range(len(self._groups))) or has_stand_ins(" ".join(parts[::2])):
            return None
        fixed = [index for index in order if not self._groups[index].may_move]
        if fixed != sorted(fixed):
            return None
        return _join(parts[::2], [self._groups[index] for index in order])

    def put_back(self, translation: str) -> str:
        """Into a translation of `without_spans`, each as far along as it was in the source.

        Changes of font go to the end, so that the sentence has that of its start.
        """
        translation = without_stand_ins(translation)
        if not self._groups:
            return translation
        ends = sorted({0, *(each.start() for each in WORD_END.finditer(translation))})
        groups = [group for group in self._groups if group.marks.strip(FORMAT)]
        words: list[int] = []
        for number, group in enumerate(groups):
            least = (
                words[-1] + (group.share_before > groups[number - 1].share_before) if words else 0
            )
            words.append(
                min(len(ends) - 1, max(least, round(group.share_before * (len(ends) - 1))))
            )
        cuts = [0, *(ends[each] for each in words), len(translation)]
        text = _join([translation[start:end] for start, end in pairwise(cuts)], groups)
        return text + FORMAT * (self.marks.count(FORMAT) - text.count(FORMAT))


def has_stand_ins(text: str) -> bool:
    """Or the remains of one. Brackets that pair up round words are the model's own."""
    return bool(STAND_IN.search(text)) or text.count("[") != text.count("]")


def without_stand_ins(text: str) -> str:
    return _closed_up(_STAND_IN_OR_BRACKET.split(text)) if has_stand_ins(text) else text


def _closed_up(texts: Sequence[str]) -> str:
    spaced = (
        ("" if _TAKES_NO_SPACE_BEFORE.match(x) else " ") + x.strip() for x in texts if x.strip()
    )
    return "".join(spaced).strip()


def _edges(before: str, marks: str, after: str) -> tuple[_Edge, _Edge]:
    last, first = _last_token(before), _first_token(after)
    touches_left, touches_right = bool(before[-1:].strip()), bool(after[:1].strip())
    left = marks[0] in TAG + FORMAT and touches_left and not _TAKES_NO_SPACE_AFTER.match(last)
    right = marks[-1] in TAG + FORMAT and touches_right and not _TAKES_NO_SPACE_BEFORE.match(first)
    if left and right and " " not in marks:  # it would join two words
        left = right = False
    return _Edge(last, touches_left, left), _Edge(first, touches_right, right)


def _join(texts: Sequence[str], groups: Sequence[_Group]) -> str:
    texts = [each.strip(" ") for each in texts]
    parts = [texts[0]]
    for number, group in enumerate(groups):
        before, after = texts[number : number + 2]
        if before or not (number and groups[number - 1].right.clings):
            parts.append(group.left.gap(_last_token(before), _TAKES_NO_SPACE_AFTER))
        parts.append(group.text)
        if after:
            parts += group.right.gap(_first_token(after), _TAKES_NO_SPACE_BEFORE), after
    return "".join(parts).strip(" ")


def _first_token(text: str) -> str:
    return str(_FIRST_TOKEN.match(text.lstrip(" "))[0])


def _last_token(text: str) -> str:
    return str(_LAST_TOKEN.match(text.rstrip(" "))[0])
