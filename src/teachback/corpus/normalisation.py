"""The one form that text has for every model, and a looser form for matching sentences."""

import re
import unicodedata

import regex

# Control characters, and U+2581, which SentencePiece would take for a space anyway.
_AS_SPACE = re.compile("[\x00-\x1f\x7f-\x9f\u2581]")
_INVISIBLE = re.compile("[\ufeff\ud800-\udfff]|\x1b\\[[0-9;]*m")  # the last, a terminal's colours
# str.splitlines() ends a line at each of these. In a segment they are stray spaces.
_LINE_BREAKS = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
# Marks stay: vowel signs and tone marks tell words apart.
_IGNORED_IN_MATCHING = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_IGNORED_ASCII = bytes(code for code in range(128) if not chr(code).isalnum())


def normalise(text: str) -> str:
    """NFC with single spaces. ZWJ and ZWNJ are spelling, and stay."""
    # Most lines need none of this, and finding that out is several times faster.
    if not text.isprintable() or "  " in text or "\u2581" in text:
        text = " ".join(_AS_SPACE.sub(" ", _INVISIBLE.sub("", text)).split())
    return unicodedata.normalize("NFC", text).strip()


def on_one_line(text: str) -> str:
    """The least that lets text be stored as a line. References get no more than this."""
    return _LINE_BREAKS.sub(" ", _INVISIBLE.sub("", text)).strip()


def matching_key(text: str) -> str:
    """Equal for sentences that differ only in case, spacing or punctuation."""
    folded = unicodedata.normalize("NFC", text.casefold())
    key = folded.encode(errors="ignore").translate(None, _IGNORED_ASCII).decode()
    return key if key.isalnum() else str(_IGNORED_IN_MATCHING.sub("", key))
