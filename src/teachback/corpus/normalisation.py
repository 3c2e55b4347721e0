"""The one form that text has for every model, and a looser form for matching sentences."""

import re
import unicodedata

import regex

# Control characters, and U+2581, which SentencePiece would take for a space anyway.
_AS_SPACE = re.compile("[\x00-\x1f\x7f-\x9f\u2581]")
_INVISIBLE = re.compile("[\ufeff\ud800-\udfff]")
# Marks stay: vowel signs and tone marks tell words apart.
_IGNORED_IN_MATCHING = regex.compile(r"[^\p{L}\p{M}\p{N}]+")


def normalise(text: str) -> str:
    """NFC with single spaces. ZWJ and ZWNJ are spelling, and stay."""
    text = _AS_SPACE.sub(" ", _INVISIBLE.sub("", text))
    return " ".join(unicodedata.normalize("NFC", text).split())


def matching_key(text: str) -> str:
    """Equal for sentences that differ only in case, spacing or punctuation."""
    key: str = _IGNORED_IN_MATCHING.sub("", unicodedata.normalize("NFC", text.casefold()))
    return key
