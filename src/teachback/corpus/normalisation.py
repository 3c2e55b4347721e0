"""The one form that text has for every model, and a looser form for matching sentences."""

import html
import re
import unicodedata
from collections import Counter
from html.entities import html5

import regex

# Control characters, and U+2581, which SentencePiece would take for a space anyway.
_AS_SPACE = re.compile("[\x00-\x1f\x7f-\x9f\u2581]")
_INVISIBLE = re.compile("[\ufeff\ud800-\udfff]|\x1b\\[[0-9;]*m")  # the last, a terminal's colours
# These only say where a line may break, or which way it runs. Pasted text is full of them.
LAYOUT = re.compile("[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069]")
# str.splitlines() ends a line at each of these. In a segment they are stray spaces.
_LINE_BREAKS = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
# Marks stay: vowel signs and tone marks tell words apart.
_IGNORED_IN_MATCHING = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_IGNORED_ASCII = bytes(code for code in range(128) if not chr(code).isalnum())
# Only with its semicolon: the &copy=1 of an address is text.
_ENTITY = re.compile(r"&(?:#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|(\w+;))")
_MOST_TIMES_ESCAPED = 4
_THOUSANDS_SEPARATOR = regex.compile(r"(?<=\d)[,.' \u066c](?=(?:\d\d,){0,4}\d{3}(?!\d))")
_NUMBER = regex.compile(r"\d+(?:[.,\u066b]\d+)?")

_TAG = re.compile(
    r"</?(?:(?P<inline>a|b|i|u|em|sub|sup|code|font|span|small|strong)"
    r"|p|br|hr|h[1-6]|li|ol|ul|t[dhr]|div|img|ref|body|head|html|link|meta|style|table|title"
    r"|iframe|script)(?:\s[^<>]*=[^<>]*|\s?/)?>",
    re.IGNORECASE,
)


def normalise(text: str) -> str:
    """NFC with single spaces and no layout characters. ZWJ and ZWNJ are spelling, and stay."""
    # Most lines need none of this, and finding that out is several times faster.
    if not text.isprintable() or "  " in text or "\u2581" in text:
        text = " ".join(_AS_SPACE.sub(" ", _INVISIBLE.sub("", LAYOUT.sub("", text))).split())
    return unicodedata.normalize("NFC", text).strip()


def for_training(text: str) -> str:
    """Normalised, and without the entities that crawls and Moses' tools leave, such as &apos;."""
    for _ in range(_MOST_TIMES_ESCAPED if "&" in text else 0):  # as in &amp;quot;
        text = decode_entities(text)
    return normalise(text)


def decode_entities(text: str) -> str:
    return _ENTITY.sub(lambda x: html5.get(x[1], x[0]) if x[1] else html.unescape(x[0]), text)


def on_one_line(text: str) -> str:
    """The least that lets text be stored as a line. References get no more than this."""
    return _LINE_BREAKS.sub(" ", _INVISIBLE.sub("", text)).strip()


def matching_key(text: str) -> str:
    """Equal for sentences that differ only in case, spacing, punctuation or entities."""
    if "&" in text:
        text = for_training(text)
    folded = unicodedata.normalize("NFC", text.casefold())
    key = folded.encode(errors="ignore").translate(None, _IGNORED_ASCII).decode()
    return key if key.isalnum() else str(_IGNORED_IN_MATCHING.sub("", key))


def numbers_in(text: str) -> Counter[str]:
    """The same for 1,000.5 and 1.000,5, in any script's digits."""
    return Counter(
        "".join(str(unicodedata.decimal(character, ".")) for character in number).lstrip("0")
        for number in _NUMBER.findall(_THOUSANDS_SEPARATOR.sub("", text))
    )


def has_tags(text: str) -> bool:
    """HTML's tags in text. Known ones only: "a < b", "<name>" and "</s>" are text."""
    return "<" in text and ("<!--" in text or bool(_TAG.search(text)))


def without_tags(text: str) -> str:
    return _TAG.sub(lambda tag: "" if tag["inline"] else " ", text)
