"""The text of a segment in a translator's file, without its formatting codes or deleted text."""

import html
import re
from collections.abc import Iterator

import regex
from lxml import etree

from teachback.corpus.readers.markup import Element, name_of
from teachback.corpus.scripts import UNSPACED_CLASS

# Inline elements that hold the original document's formatting codes, and no text.
_CODES = {"bpt", "ept", "it", "ut", "bx", "ex", "sc", "ec", "sm", "em"}
_PLACEHOLDERS = {"ph", "x", "cp"}
_DESCRIPTIONS = ("ctype", "type", "subType", "equiv", "equiv-text", "disp")
_BREAK = re.compile(
    r"(?<![a-z])(?:br|lb|pb|cb|p|par|line|break|tab|div|li|td|th|tr|hr|h[1-6]|nbsp)(?![a-z])"
    r"|\\[nrt]\b|\A\s+\Z",
    re.IGNORECASE,
)
_GAP = "\0"
_GAP_BETWEEN_WORDS = regex.compile(
    rf"(?<=[^\s\0\p{{Ps}}\p{{Pi}}\p{{ea=W}}\p{{ea=F}}{UNSPACED_CLASS}]|\p{{Hangul}})"
    rf"\0+(?=[[\p{{L}}\p{{N}}]--[{UNSPACED_CLASS}]])",
    regex.VERSION1,
)


def text_of(element: Element | None) -> str:
    """A line break still parts two words, in scripts that have spaces."""
    if element is None:
        return ""
    if not len(element):
        return element.text or ""
    return str(_GAP_BETWEEN_WORDS.sub(" ", "".join(_pieces(element)))).replace(_GAP, "")


def _pieces(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if isinstance(child, etree._Entity):  # from a DTD that we do not load, such as &nbsp;
            yield html.unescape(child.text or "")
        elif name_of(child) in _CODES | _PLACEHOLDERS:
            yield _GAP if _parts_words(child) else ""
        elif not _is_deleted(child):
            yield from _pieces(child)
        yield child.tail or ""


def _parts_words(code: Element) -> bool:
    """A placeholder that does not say what it stands for may be a line break."""
    said = [code.text or "", *(code.get(name, "") for name in _DESCRIPTIONS)]
    is_unknown = name_of(code) in _PLACEHOLDERS and not any(map(str.isalpha, "".join(said)))
    return is_unknown or any(map(_BREAK.search, said))


def _is_deleted(mark: Element) -> bool:
    """A tracked change, as Trados or memoQ writes it."""
    is_memoqs = any(str(key).endswith("tctype") and value == "del" for key, value in mark.items())
    return is_memoqs or "delet" in mark.get("mtype", mark.get("type", ""))
