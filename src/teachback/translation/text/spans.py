"""Finds what is not language, and hides each such span behind one character that says its kind."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import regex

from teachback.corpus.normalisation import LAYOUT, decode_entities, normalise, on_one_line

# Unicode reserves these for a program's own use. A document marks its structure with them too.
WORD = "\ufdd0"  # stands where a word would, and may move: an address, a named placeholder
ARGUMENT = "\ufdd1"  # likewise, but its order matters: %s
DECORATION = "\ufdd2"  # an emoji, a footnote's number
TAG = "\ufdd3"  # inline markup
FORMAT = "\ufdd4"  # a change of font, which may be given up
BREAK = "\ufdd5"  # no sentence runs across it: a tab, a paragraph's tag
MARKS = WORD + ARGUMENT + DECORATION + TAG + FORMAT + BREAK
MARK = regex.compile(f"[{MARKS}]")

_IN_ADDRESS = rf"[^\s<>\"“”«»()，。、！？।{MARKS}]"
_REST_OF_ADDRESS = rf"(?:{_IN_ADDRESS}|\({_IN_ADDRESS}*+\))+(?<![.,;:!?'’\]*])"
_HOST = r"(?:[a-zA-Z\d-]{1,63}\.){1,8}"
_ATTRIBUTES = r"""(?:\s(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+)?/?>"""
_BLOCKS = (
    "address|article|aside|blockquote|body|br|button|caption|dd|div|dl|dt|figcaption|footer|h[1-6]"
    "|head|header|hr|html|label|li|nav|ol|option|p|section|table|tbody|td|th|thead|title|tr|ul"
)
_BRACES = r"\{(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+\}"  # four deep
_PRINTF = r"[-+0#]?\d*(?:\.\d+)?(?:ll?|[hz])?[sdifuxXegcr@]"

# Where two start at the same place, the earlier wins.
_PATTERNS = [
    (BREAK, rf"(?i:<(?<raw>script|style|pre){_ATTRIBUTES}.*?</(?P=raw)>)"),
    (BREAK, rf"\t+|(?i:</?(?:{_BLOCKS}){_ATTRIBUTES})|<![A-Za-z][^<>]*>"),
    (WORD, rf"<code{_ATTRIBUTES}.{{0,2000}}?</code>|`[^`]{{1,200}}`"),
    (TAG, rf"</?[A-Za-z][\w:.-]*+{_ATTRIBUTES}|</?\d[\d:.]*/?>|<!--.{{0,2000}}?-->"),
    (TAG, r"\{\\[^{}]*\}|\{%[^{}]*%\}|\\[nrtN]"),
    (WORD, rf"(?:[a-zA-Z][a-zA-Z\d+]{{1,15}}://|\b(?i:www\.|mailto:)){_REST_OF_ADDRESS}"),
    (WORD, r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"),
    (WORD, rf"(?<![\w.-]){_HOST}[a-z]{{2,12}}(?::\d+)?/{_REST_OF_ADDRESS}"),
    (
        WORD,
        rf"(?<![\w.-]){_HOST}(?i:com|org|net|edu|gov|info|io|(?:co|ac)(?=\.))(?:\.[a-z]{{2}})?\b",
    ),
    (WORD, rf"\b[A-Z]:\\{_REST_OF_ADDRESS}|(?<!\w)[@#][^\W\d]\w+"),
    (ARGUMENT, r"\{(?:[:!][^{}]*)?\}"),
    (WORD, f"[$%#]?{_BRACES}"),
    (WORD, rf"%[A-Z_]{{2,}}%|%(?:\d+\$|\(\w+\)){_PRINTF}|(?<!\w)\$[A-Za-z_]\w+"),
    (ARGUMENT, rf"%%|(?<!\d)%{_PRINTF}|%{_PRINTF}(?!\p{{L}})"),  # but not "a 5%increase"
    (WORD, r"(?<!\d)%L?\d+|(?<entity>&(?:[A-Za-z]{2,8}\d{0,2}|#\d+|#x[\dA-Fa-f]+);)"),
    (DECORATION, r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}]|.\ufe0f?\u20e3)\X"),
    (DECORATION, r"\[ ?\d+ ?\]"),
]
_NUMBER = r"\d++(?:[.,]\d+)*+"
_SPAN = regex.compile(
    "|".join(f"(?<_{number}>{pattern})" for number, (_, pattern) in enumerate(_PATTERNS))
    + f"|(?<mark>[{MARKS}])",
    regex.DOTALL,
)
_MAY_BE_UNKNOWN = regex.compile(
    rf"(?<mark>[{MARKS}])|(?:(?<!\d){_NUMBER})?(?<core>[\p{{S}}\p{{Co}}]+)(?:{_NUMBER})?"
    rf"|(?<core>{_NUMBER}|[\p{{L}}\p{{M}}]+)"
)


class Masked(NamedTuple):
    text: str  # normalised, with a mark for each span
    spans: list[str]  # exactly as they were, in order


def mask(line: str, knows: Callable[[str], bool]) -> Masked:
    """Symbols and words are hidden too if the model `knows` none of their characters: ₦500."""
    found: list[str] = []
    spans: list[str] = []

    def hide(match: regex.Match[str]) -> str:
        # &apos; is spelling, as it is in training text. Markup needs &lt; to stay as it is.
        if match["entity"] and (decoded := decode_entities(match[0]))[:1] not in "<>&\xa0":
            return without_layout(decoded)
        found.append(match[0])
        return match["mark"] or _PATTERNS[int(match.lastgroup[1:])][0]

    def hide_if_unknown(match: regex.Match[str]) -> str:
        if not match["mark"] and any(map(knows, match["core"] + match["core"].lower())):
            return str(match[0])
        spans.append(next(earlier) if match["mark"] else match[0])
        return match["mark"] or WORD

    text = normalise(_SPAN.sub(hide, without_layout(line)))
    earlier = iter(found)
    return Masked(_MAY_BE_UNKNOWN.sub(hide_if_unknown, text), spans)


def without_layout(text: str) -> str:
    return on_one_line(LAYOUT.sub("", text))


def unmask(text: str, spans: Iterator[str]) -> str:
    """Takes as many spans as the text has marks."""
    return str(MARK.sub(lambda _: next(spans), text))
