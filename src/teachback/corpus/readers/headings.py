"""The columns that a row proposes, if it is a header."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from teachback.corpus.language_id.names import is_language_name, means, meant_by

Cells = Sequence[str]

_LONGEST_HEADING = 60
_WORD = re.compile(r"[^\W_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ROLES = ({"source", "src", "original"}, {"target", "tgt", "trg", "translation"})
_TEXT = {"text", "texts", "sentence", "sentences", "string", "segment", "line"}
_LANGUAGE = {"lang", "language", "locale"}
_DECORATION = _TEXT.union(*_ROLES)


class Proposal(NamedTuple):
    sides: list[list[int]]  # the candidates for each language, or for the source and the target
    is_by_role: bool = False
    labels: Sequence[int] = ()  # where each row says what language each side is in


def proposals(row: Cells, languages: Sequence[str]) -> Iterator[Proposal]:
    """Best first: headings that name the languages, then `source` and `target`, then `text`."""
    headings = [cell if len(cell) <= _LONGEST_HEADING else "" for cell in row]

    def matching(*allowed: set[str]) -> list[int]:
        """Headings with a word from each set, and otherwise only words for text."""
        return [
            column
            for column, words in enumerate(map(_words, headings))
            if all(words & each for each in allowed) and words <= _TEXT.union(*allowed)
        ]

    meant = [meant_by(_label(heading), languages) for heading in headings]
    yield Proposal([[n for n, found in enumerate(meant) if found == each] for each in languages])
    labels = [column for role in _ROLES for column in matching(role, _LANGUAGE)]
    yield Proposal([matching(role) for role in _ROLES], True, labels if len(labels) == 2 else ())
    if len(languages) == 1:
        yield Proposal([matching(_TEXT)])


def is_heading(cell: str, languages: Sequence[str]) -> bool:
    """Even with nothing beside it. A code written like a word, as in Hi or No, is not."""
    label = _label(cell := cell.strip())
    if len(cell) > _LONGEST_HEADING or (len(cell) <= 3 and cell.istitle()):
        return False
    is_ours = any(means(label, language) for language in languages)
    return is_ours or is_language_name(label) or set() < _words(cell) <= _DECORATION


def _words(heading: str) -> set[str]:
    return {word.casefold() for word in _WORD.findall(_CAMEL_HUMP.sub(" ", heading))}


def _label(heading: str) -> str:
    """The language's part of `text_en`, `Source (English)` or `translation.eng_Latn`."""
    parts = re.split(r"([\W_]+)", _CAMEL_HUMP.sub(" ", heading))
    kept = [n for n in range(0, len(parts), 2) if parts[n].casefold() not in {"", *_DECORATION}]
    if not kept or _words(heading).isdisjoint(_DECORATION):
        return heading
    return "".join(parts[kept[0] : kept[-1] + 1])
