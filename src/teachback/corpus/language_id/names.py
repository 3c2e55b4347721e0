"""Whether a label in someone's file means one of our languages: EN, en-US, eng_Latn, English."""

import re
from collections.abc import Iterator
from functools import cache

import langcodes
from babel import Locale, UnknownLocaleError
from babel.core import get_global

# Besides its own name. French also covers English's older names, such as Bengali.
_NAMED_IN = ("en", "fr", "es", "de")
_REMARK = re.compile(r"\s*\(.*\)$")
# Writing systems that ISO 15924 names and Unicode splits into scripts.
_UNICODE_SCRIPTS = {
    "Hans": ["Hani"],
    "Hant": ["Hani"],
    "Jpan": ["Hani", "Hira", "Kana"],
    "Kore": ["Hang", "Hani"],
}


@cache
def means(label: str, language: str) -> bool:
    label = label.strip()
    if label.casefold() == language.casefold():
        return True
    if not (wanted := _parse(language)):
        return False
    if (found := _parse(label)) and found.language == wanted.language:
        script = found.script or (found.territory and found.maximize().script)
        return _agree(script, wanted.script) and _agree(found.territory, wanted.territory)
    return _REMARK.sub("", label).casefold() in set(_names(str(wanted.language)))


def is_language(label: str) -> bool:
    english_names = {name.casefold() for name in Locale("en").languages.values()}
    return bool(_parse(label.strip())) or label.strip().casefold() in english_names


def usual_scripts(language: str) -> list[str]:
    """The script in the code, else the one that CLDR expects, else none."""
    if not (parsed := _parse(language)):
        return []
    likely = get_global("likely_subtags")
    usual = likely.get(f"{parsed.language}_{parsed.territory}") or likely.get(str(parsed.language))
    script = parsed.script or (usual and usual.split("_")[1])
    return _UNICODE_SCRIPTS.get(script, [script]) if script else []


def _parse(label: str) -> langcodes.Language | None:
    try:
        parsed = langcodes.Language.get(label)
    except ValueError:
        return None
    return parsed.prefer_macrolanguage() if parsed.language and parsed.is_valid() else None


def _agree(found: str | None, wanted: str | None) -> bool:
    return not found or not wanted or found == wanted


def _names(code: str) -> Iterator[str]:
    for locale in (code, *_NAMED_IN):
        try:
            if name := Locale.parse(locale).languages.get(code):
                yield name.casefold()
        except (UnknownLocaleError, ValueError):
            continue
