"""Finds what is not language, and hides each such span behind one character that says its kind."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import regex

from teachback.corpus.normalisation import LAYOUT, decode_entities, normalise, on_one_line
from teachback.translation.text.placeholders import APPLE_PLURAL, BRACES, C_CONVERSION, SIZES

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
_ENDS_NO_ADDRESS = r"[.,;:!?'’\]*]"
_REST_OF_ADDRESS = rf"(?:{_ENDS_NO_ADDRESS}*+(?:{_IN_ADDRESS}|(?<!\])\({_IN_ADDRESS}*+\)))++"
_HOST = r"(?:[a-zA-Z\d-]{1,63}+\.){1,8}"
# Unless a value is quoted, any other bare word makes it prose: weight <normal and age >five.
_NEEDS_NO_VALUE = (
    "allowfullscreen|async|autofocus|autoplay|checked|compact|contenteditable|controls|crossorigin"
    "|default|defer|disabled|download|formnovalidate|hidden|inert|ismap|itemscope|loop|multiple"
    "|muted|nomodule|noshade|novalidate|nowrap|open|playsinline|popover|readonly|required|reversed"
    "|selected"
)
_ATTRIBUTE = (
    r"""[\w:.@#()\[\]*-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++)"""
    rf"|(?i:{_NEEDS_NO_VALUE})\b|(?:data|v|ng)-[\w-]++|{BRACES}|%[\w$()]++|[{MARKS}]"
)
_WITH_A_QUOTED_VALUE = r"""(?=[^<>=]*+=["'])(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+"""
_ATTRIBUTES = rf"(?:\s(?>{_WITH_A_QUOTED_VALUE}|(?:\s*+(?:{_ATTRIBUTE}))*+\s*+))?/?>"
_BLOCKS = (
    "address|article|aside|blockquote|body|br|button|caption|dd|div|dl|dt|figcaption|footer|h[1-6]"
    "|head|header|hr|html|label|li|nav|ol|option|p|section|table|tbody|td|th|thead|title|tr|ul"
)
_PRINTF_OPTIONS = rf"[-+#0']*+{SIZES}"  # a space is a flag too, but not in "5% done"
_JOINING_LETTER = r"(?:[a-z](?=%\w|\{))?"  # %dx%d, {hour}h{minute}
_LINK_TARGET = r"""\((?:[^\s()]++|\([^\s()]*+\))*+(?: "[^"]{0,200}+")?\)"""

# Where two start at the same place, the earlier wins. None may scan far from many starts and
# then fail, or time would grow with the square of the length.
_PATTERNS = [
    # HTML, and the tags of subtitles and templates
    (BREAK, rf"(?i:<(?<raw>script|style|pre){_ATTRIBUTES}(?:[^<]++|<(?!/?(?P=raw)))*+</(?P=raw)>)"),
    (BREAK, rf"\t+|(?i:</?(?:{_BLOCKS}){_ATTRIBUTES})|<![A-Za-z][^<>]*+>"),
    (WORD, rf"<code{_ATTRIBUTES}(?:[^<]++|<(?!/?code))*+</code>"),
    (WORD, r"<(?:[a-z]{2,15}://|[\w.+-]++@)[^\s<>]++>"),
    (TAG, rf"</?[A-Za-z][\w:.-]*+{_ATTRIBUTES}|</?\d[\d:.]*+/?>"),
    (TAG, r"<!--(?:[^<-]++|(?!<!--|-->).)*+-->"),
    (TAG, r"<(?:v|lang)(?:\.[\w.-]++)? [^<>]{0,60}[^\s<>]>"),
    (WORD, r"\\\([\w.]++\)|\$\([\w.]++\)"),  # Swift and Xcode
    (TAG, r"\{\\[^{}]*+\}|\{%[^{}]*%\}|\\[nrtN]"),
    # Addresses
    (WORD, rf"(?:[a-zA-Z][a-zA-Z\d+]{{1,15}}+://|\b(?i:www\.|mailto:)){_REST_OF_ADDRESS}"),
    (WORD, r"(?<![\w.+-])[\w.+-]{1,64}+@[\w-]++(?:\.[\w-]++)++"),
    (WORD, rf"(?<![\w.-]){_HOST}[a-z]{{2,12}}(?::\d++)?/{_REST_OF_ADDRESS}"),
    (
        WORD,
        rf"(?<![\w.-]){_HOST}(?i:com|org|net|edu|gov|info|io|(?:co|ac)(?=\.))(?:\.[a-z]{{2}})?\b",
    ),
    (WORD, rf"\b[A-Z]:\\{_REST_OF_ADDRESS}|(?<!\w)[@#][^\W\d]\w+"),
    # Placeholders, where nothing says which grammar they follow
    (ARGUMENT, r"\{(?:[:!][^{}]*+)?\}" + _JOINING_LETTER),
    (WORD, f"[$%#]?{BRACES}{_JOINING_LETTER}|{APPLE_PLURAL}"),
    (WORD, r"%[A-Za-z_]\w{3,}+%|(?:%[A-Za-z_]\w++%){1,8}(?![\w%]|\.\d)"),
    (WORD, rf"%(?:\d++\$|\(\w++\)){_PRINTF_OPTIONS}(?:{C_CONVERSION}|r)|(?<!\d)%L\d++"),
    (WORD, r"(?<!\w)\$[A-Za-z_]\w+|(?<![^\s(\[\"'“‘«>*]):[A-Za-z_]\w+"),
    (ARGUMENT, rf"%%|(?<!\d)%{_PRINTF_OPTIONS}{C_CONVERSION}(?![a-z])"),
    (ARGUMENT, rf"(?<!\d)%{_PRINTF_OPTIONS}[sdf@]{_JOINING_LETTER}"),  # %sbold%s
    (ARGUMENT, r"(?<!\d)%[A-Za-z][a-z_]*+"),  # %Y, %user
    (ARGUMENT, rf"%{_PRINTF_OPTIONS}[sd@](?!\p{{L}})"),  # but not "a 5%increase"
    (WORD, r"(?<!\d)%\d++|&&|(?<entity>&(?:[A-Za-z]{2,8}\d{0,2}|#\d++|#x[\dA-Fa-f]++);)"),
    (DECORATION, r"\([&_~][A-Z\d]\)"),  # an access key, where a label's script has no keys
    # Emoji and footnotes
    (DECORATION, r"\p{Regional_Indicator}{1,2}|\u2581+"),  # SentencePiece takes ▁ for a space
    (DECORATION, r"(?=\p{Extended_Pictographic}|.\ufe0f?\u20e3)\X"),
    (DECORATION, r"\[(?: ?\d++ ?|\^\w++)\](?!\()"),
    (DECORATION, r"\p{M}{31,}+"),  # no language has so many, and NFC is slow to sort them
    # Markdown. A backtick that touches a word from outside is a letter: o`zbek tog`.
    (WORD, r"(?<![\p{LC}\p{M}`])(?<ticks>`{1,3}+)[^`]{1,200}+(?<!\s)(?P=ticks)(?![\p{LC}`])"),
    (TAG, r"(?<![\w*])\*(?=[^\s*])|(?<=[^\s*])\*(?![\w*])|\*{2,3}+(?=[^\s*])|(?<=[^\s*])\*{2,3}+"),
    (TAG, r"(?<!\w)_{1,3}+(?=[^\s_])|(?<=[^\s_])_{1,3}+(?!\w)|~~(?=\S)|(?<=\S)~~"),
    # A model is shown no square brackets but ours, so any that it writes can be checked.
    (TAG, rf"(?<!\w)!\[|\[|\](?:{_LINK_TARGET}|\[[\w-]*+\])?"),
]
_SPAN = regex.compile(
    "|".join(f"(?<_{number}>{pattern})" for number, (_, pattern) in enumerate(_PATTERNS))
    + f"|(?<mark>[{MARKS}])",
    regex.DOTALL,
)
# Orthographies use these signs as letters.
_SIGN = "['’`´+!?]"
_LETTERS = rf"[\p{{L}}\p{{M}}]++(?:{_SIGN}++[\p{{L}}\p{{M}}]++)*+"
SPELT_WORD = regex.compile(_LETTERS)
_UNIT = r" ?(?:[\p{S}%‰µμÅ]|[kMm]?Ω)[A-Za-z]{0,3}+(?!\p{L})"
_TOKEN = regex.compile(
    rf"(?<mark>[{MARKS}])|\p{{S}}?\p{{N}}++(?:[.,]\d++)*+(?:{_UNIT})?|(?=[µμ]){_UNIT}"
    rf"|(?<word>{_LETTERS})"
    rf"|(?!\p{{Sentence_Terminal}}|{_SIGN}\p{{L}}|(?<=[\p{{L}}\p{{M}}]){_SIGN})"
    r"(?:(?<punctuation>\p{P})|\S)"
)


class Masked(NamedTuple):
    text: str  # normalised, with a mark for each span
    spans: list[str]  # exactly as they were, in order

    def hiding(self, start: int, end: int, span: str) -> "Masked":
        """Those words give way to a span."""
        at = len(MARK.findall(self.text, 0, start))
        spans = [*self.spans[:at], span, *self.spans[at:]]
        return Masked(self.text[:start] + WORD + self.text[end:], spans)


def mask(line: str, knows: Callable[[str], bool] | None = None) -> Masked:
    """What the model cannot be given is hidden too, by whether it `knows` each character."""
    spans: list[str] = []

    def hide(match: regex.Match[str]) -> str:
        # &apos; is spelling, as it is in training text. Markup needs &lt; to stay as it is.
        if match["entity"] and (decoded := decode_entities(match[0]))[:1] not in "<>&[]\xa0":
            return without_layout(decoded)
        spans.append(match[0])
        return _kind(match)

    masked = Masked(normalise(_SPAN.sub(hide, without_layout(line))), spans)
    return without_unknown(masked, knows) if knows else masked


def without_unknown(masked: Masked, knows: Callable[[str], bool]) -> Masked:
    """Hides a sign, a quantity such as ₦500 or 400 µg, a name, or a word in another script.

    Any other word is better translated without one of its letters than not at all.
    """
    if not (unknown := {each for each in set(masked.text) - set(MARKS) if not knows(each)}):
        return masked
    earlier, spans = iter(masked.spans), list[str]()

    def hide(match: regex.Match[str]) -> str:
        token: str = match[0]
        if match["mark"]:
            spans.append(next(earlier))
            return token
        characters = set(filter(str.isalpha, token) if match["word"] else token)
        is_name = token.istitle()
        if characters.isdisjoint(unknown) or (
            match["word"] and not is_name and not characters <= unknown
        ):
            return token
        spans.append(token)
        return TAG if match["punctuation"] else WORD

    return Masked(_TOKEN.sub(hide, masked.text), spans)


def outside_spans(line: str) -> str:
    """A mark for each character of a span, but for a lone _, which may mark an access key."""
    return str(_SPAN.sub(lambda x: x[0] if x[0] == "_" else _kind(x) * len(x[0]), line))


def _kind(span: regex.Match[str]) -> str:
    return span["mark"] or _PATTERNS[int(span.lastgroup[1:])][0]


def without_layout(text: str) -> str:
    return on_one_line(LAYOUT.sub("", text))


def without_marks(text: str) -> str:
    """As a person is shown it."""
    return text if text.isascii() else str(MARK.sub("", text.replace(BREAK, " ")))


def unmask(text: str, spans: Iterator[str]) -> str:
    """Takes as many spans as the text has marks."""
    return str(MARK.sub(lambda _: next(spans), text))
