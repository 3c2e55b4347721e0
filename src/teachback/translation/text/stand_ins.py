"""A model sees [1], [2], ... in place of the spans inside a sentence, and should copy them.

Every vocabulary can spell these, so a model needs no special subwords and no setting.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import regex

from teachback.translation.text.spans import DECORATION, FORMAT, MARKS, TAG, WORD, unmask

STAND_IN = regex.compile(r"\[ ?(\d{1,4}) ?\]")
_NEIGHBOURS = regex.compile(f"([{MARKS}](?: ?[{MARKS}])*)")  # share one stand-in
_TAKES_NO_SPACE_BEFORE = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}\p{Pf}%'\"-]")
_TAKES_NO_SPACE_AFTER = regex.compile(r"[\p{Ps}\p{Pi}'\"-]")
WORD_END = regex.compile(r"(?<=\S)(?= )|(?<=[^\p{P}\s])(?=\p{P}*$)")


@dataclass(frozen=True)
class _Group:
    marks: str
    text: str
    share_before: float  # of the sentence's words
    clings_left: bool  # as </b> does to the word that it ends
    clings_right: bool

    @property
    def may_move(self) -> bool:
        return not self.marks.strip(f"{WORD}{DECORATION} ")


class Template:
    """One sentence, as text with groups of spans in between."""

    def __init__(self, masked: str, spans: Iterator[str]) -> None:
        parts = _NEIGHBOURS.split(masked)
        self.texts: list[str] = parts[::2]
        counts = [sum(any(map(str.isalnum, x)) for x in text.split()) for text in self.texts]
        words_so_far = list(accumulate(counts))
        self._groups = []
        for number, marks in enumerate(parts[1::2]):
            before, after = self.texts[number][-1:].strip(), self.texts[number + 1][:1].strip()
            left = (
                marks[0] in TAG + FORMAT
                and bool(before)
                and not _TAKES_NO_SPACE_AFTER.match(before)
            )
            right = (
                marks[-1] in TAG + FORMAT
                and bool(after)
                and not _TAKES_NO_SPACE_BEFORE.match(after)
            )
            share = words_so_far[number] / max(1, words_so_far[-1])
            text = unmask(marks, spans)
            self._groups.append(_Group(marks, text, share, left and not right, right and not left))

    @property
    def marks(self) -> str:
        return "".join(group.marks for group in self._groups).replace(" ", "")

    def with_stand_ins(self) -> str:
        numbered = (f"[{number}]" for number in range(1, len(self.texts)))
        return _join(self.texts, [_Group(WORD, each, 0, False, False) for each in numbered])

    def without_spans(self) -> str:
        text = self.texts[0].rstrip()
        for after in self.texts[1:]:
            text += ("" if _TAKES_NO_SPACE_BEFORE.match(after) else " ") + after.strip()
        return text.strip()

    def fill(self, translation: str) -> str | None:
        """None unless each stand-in came back once, and those of markup in their order."""
        if not self._groups:
            return translation
        parts = STAND_IN.split(translation)
        order = [int(number) - 1 for number in parts[1::2]]
        if sorted(order) != list(range(len(self._groups))):
            return None
        fixed = [index for index in order if not self._groups[index].may_move]
        if fixed != sorted(fixed):
            return None
        return _join(parts[::2], [self._groups[index] for index in order])

    def put_back(self, translation: str) -> str:
        """Into a translation of `without_spans`, each as far along as it was in the source.

        Changes of font go to the end, so that the sentence has that of its start.
        """
        ends = sorted({0, *(each.start() for each in WORD_END.finditer(translation))})
        groups = [group for group in self._groups if group.marks.strip(f"{FORMAT} ")]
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


def without_stand_ins(text: str) -> str:
    return str(STAND_IN.sub(" ", text))


def _join(texts: Sequence[str], groups: Sequence[_Group]) -> str:
    """A span has a space on each side, unless it clings to a word or meets punctuation."""
    joined, wants_space = texts[0], True
    for group, after in zip(groups, texts[1:], strict=True):
        touches = group.clings_left or not wants_space or _TAKES_NO_SPACE_AFTER.match(joined[-1:])
        joined = joined.rstrip(" ") + ("" if touches else " ") + group.text
        touches = group.clings_right or _TAKES_NO_SPACE_BEFORE.match(after)
        joined += ("" if touches else " ") + after.lstrip(" ")
        wants_space = bool(after.strip()) or not group.clings_right
    return joined.strip(" ")
