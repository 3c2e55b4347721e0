"""Whether a label in someone's file means one of our languages: EN, en-US, eng_Latn, English."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

import langcodes
from babel import Locale, UnknownLocaleError
from babel.core import get_global

# Besides its own name. French also covers English's older names, such as Bengali.
_NAMED_IN = ("en", "fr", "es", "de")
_LONGEST_LABEL = 60
# Writing systems that ISO 15924 names and Unicode splits into scripts.
_UNICODE_SCRIPTS = {
    "Hans": ["Hani"],
    "Hant": ["Hani"],
    "Jpan": ["Hani", "Hira", "Kana"],
    "Kore": ["Hang", "Hani"],
}


@lru_cache(maxsize=10_000)
def means(label: str, language: str) -> bool:
    label = label.strip()
    if label.casefold() == language.casefold():
        return True
    if len(label) > _LONGEST_LABEL or not (wanted := _parse(language)):
        return False
    name, _, remark = map(str.strip, label.removesuffix(")").partition("("))
    code = _names(str(wanted.language)).get(name.casefold(), name)
    if not (found := _parse(code)) or found.language != wanted.language:
        return False
    for part in remark.casefold().split(","):
        found = found.update_dict(_varieties().get(part.strip(), {}))
    script = found.script or (found.territory and found.maximize().script)
    return _agree(script, wanted.script) and _agree(found.territory, wanted.territory)


def meant_by(label: str, languages: Sequence[str]) -> str | None:
    """The one of these that it means. `sr` means neither of sr_Cyrl and sr_Latn."""
    exact = [each for each in languages if each.lower() == label.strip().lower().replace("-", "_")]
    found = exact or [each for each in languages if means(label, each)]
    return found[0] if len(found) == 1 else None


def is_language(label: str) -> bool:
    return bool(_parse(label.strip())) or is_language_name(label)


def is_language_name(label: str) -> bool:
    return label.strip().casefold() in _english_names()


def is_common_code(label: str) -> bool:
    """Most words of three letters are the code of some language."""
    return bool((parsed := _parse(label)) and parsed.language in Locale("en").languages)


def usual_scripts(language: str) -> list[str]:
    """The script in the code, else the one that CLDR expects, else none."""
    if not (parsed := _parse(language) or _parse(language.partition("_")[0])):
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


@cache
def _english_names() -> set[str]:
    return {name.casefold() for name in Locale("en").languages.values()}


@cache
def _names(code: str) -> dict[str, str]:
    """The code of each name of a language, and of its varieties, such as Simplified Chinese."""
    names: dict[str, str] = {}
    for locale in (code, *_NAMED_IN):
        try:
            known: Mapping[Any, str] = Locale.parse(locale).languages
        except (UnknownLocaleError, ValueError):
            continue
        names |= {known[each].casefold(): each for each in known if each.split("_")[0] == code}
    return names


@cache
def _varieties() -> dict[str, dict[str, str]]:
    """What a heading's brackets may say: Traditional, Latn, Brazil or BR."""
    english = Locale("en")
    return {
        label.casefold(): {subtag: code}
        for subtag, names in (("territory", english.territories), ("script", english.scripts))
        for code, name in names.items()
        for label in (code, name)
    }
