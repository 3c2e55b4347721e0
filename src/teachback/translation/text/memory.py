"""A translation memory: what people have approved, and what is nearly the same."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import regex
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from teachback.corpus.normalisation import has_tags, normalise, on_one_line, without_tags
from teachback.translation.text.glossary import TOKEN
from teachback.translation.text.spans import ARGUMENT, BREAK, MARK, MARKS, WORD, without_marks

_LEAST_SIMILARITY = 75  # percent, as translators' tools have it
_MARKS = regex.compile(f"( *[{MARKS}][ {MARKS}]*)")
_MARK_OR_TAG = rf"[{MARKS}]|</?[A-Za-z][^<>]*+>"
_MARKS_AND_TAGS = regex.compile(f"( *(?:{_MARK_OR_TAG})(?: |{_MARK_OR_TAG})*)")


@dataclass(frozen=True)
class NearMatch:
    source: str
    text: str
    similarity: float  # from 0 to 1: the share of the two sources' characters that they share


class Approved(NamedTuple):
    text: str
    lacks: regex.Pattern[str] | None  # the markup that the line has, and the memory does not

    def with_markup_of(self, draft: str) -> tuple[str, bool]:
        """Each piece goes by the word that it touches in the model's own translation.

        Also says whether that word, or the one on its other side, is in both translations.
        """
        if not self.lacks:
            return self.text, True
        parts, tokens = self.lacks.split(draft), list(TOKEN.finditer(self.text))
        words = [TOKEN.findall(text) for text in parts[::2]]
        drafted = [word for own in words for word in own]
        places, is_same = list[int](), [True]  # for each drafted word, and the second for the ends
        for edit in Levenshtein.opcodes(drafted, [x[0] for x in tokens]):
            length = edit.src_end - edit.src_start
            places += [edit.dest_start + step * (edit.tag != "delete") for step in range(length)]
            is_same += [edit.tag == "equal"] * length
        is_same.append(True)

        edges = [0, *(edge for each in tokens for edge in each.span()), len(self.text)]
        gaps = [self.text[start:end] for start, end in pairwise(edges)][::2]
        count, at, is_sure = 0, 0, True
        for markup, before in zip(parts[1::2], words, strict=False):
            count += len(before)
            opens = not markup.endswith(" ") and (
                markup[0] == " " or not "".join(before[-1:]).isalnum()
            )
            if count in (0, len(drafted)):
                at = len(tokens) if count else 0
            else:
                at = min(len(tokens), max(at, places[count] if opens else places[count - 1] + 1))
            gaps[at] = _in_gap(markup, gaps[at], opens)
            is_sure &= is_same[count] or is_same[count + 1]
        texts = [*(each[0] for each in tokens), ""]
        return "".join(map(str.__add__, gaps, texts)).strip(" "), is_sure


def _in_gap(markup: str, gap: str, opens: bool) -> str:
    """Markup brings its own spaces only if it stands for a word or a break."""
    if gap.strip(" "):  # after other markup
        return gap.rstrip(" ") + markup
    if {WORD, ARGUMENT, BREAK}.intersection(markup) or (gap and " " in markup):
        return markup if " " in markup or BREAK in markup else gap + markup
    return gap + markup.strip(" ") if opens else markup.strip(" ") + gap


class Memory:
    def __init__(self, segments: Iterable[tuple[str, str]], earlier: Self | None = None) -> None:
        """Of two translations of one source, the later is the correction."""
        self._approved: dict[str, str] = dict(earlier._approved) if earlier else {}
        for source, text in segments:
            self._approved[_key(source)] = text
            if "\n" in source:
                self._approved.update(_lines(source, text))

    def approved(self, line: str) -> Approved | None:
        """Spacing, formatting and Unicode's form aside, the source must be the very same."""
        bare = without_marks(line)
        if text := self._approved.get(_key(bare)):
            return Approved(_one_line(text), None if bare == line else _MARKS)
        if has_tags(bare) and (text := self._approved.get(_key(without_tags(bare)))):
            return Approved(_one_line(without_tags(text)), _MARKS_AND_TAGS)
        return None

    def nearest(self, line: str) -> NearMatch | None:
        found = process.extractOne(
            _key(without_marks(line)),
            self._sources,
            scorer=fuzz.ratio,
            score_cutoff=_LEAST_SIMILARITY,
        )
        return NearMatch(found[0], self._approved[found[0]], found[1] / 100) if found else None

    @cached_property
    def _sources(self) -> list[str]:
        return list(self._approved)


def _lines(source: str, text: str) -> Iterator[tuple[str, str]]:
    """A document is translated line by line."""
    ours, theirs = ([x for x in side.split("\n") if x.strip()] for side in (source, text))
    if len(ours) == len(theirs):
        yield from zip(map(_key, ours), theirs, strict=True)


def _key(source: str) -> str:
    return (
        "\t".join(map(normalise, source.strip().split("\t")))
        if "\t" in source
        else normalise(source)
    )


def _one_line(text: str) -> str:
    return on_one_line(MARK.sub("", text))
