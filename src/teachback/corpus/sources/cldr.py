"""The demo's text: names and dates from Unicode CLDR, composed into phrases.

A phrase is a number. It draws the same date, places, languages and currency in every language,
so rendering it twice gives a translation pair.
"""

import datetime
import random
from collections.abc import Callable, Iterator, Sequence
from typing import get_args

from babel import Locale, UnknownLocaleError
from babel.dates import format_date
from babel.lists import format_list

from teachback.config.sources import CldrPart
from teachback.corpus.folder import Row
from teachback.errors import UserError

_PLACES = (
    "AR", "AU", "BD", "BE", "BR", "CA", "CH", "CN", "DE", "DK", "EG", "ES", "ET", "FI", "FR", "GH",
    "GR", "HU", "IE", "IN", "IT", "JP", "KE", "MA", "MX", "NG", "NL", "NO", "PL", "PT", "RU", "SE",
)  # fmt: skip
_LANGUAGES = (
    "am", "ar", "cs", "da", "el", "es", "fi", "fr", "hu", "it", "ja", "ko", "nl", "pl", "pt", "ru",
    "sv", "sw", "th", "tr",
)  # fmt: skip
_CURRENCIES = (
    "AUD", "BRL", "CAD", "CHF", "CNY", "EUR", "INR", "JPY", "KES", "MXN", "NGN", "ZAR",
)  # fmt: skip
_FIRST_DAY = datetime.date(2020, 1, 1)
_PARTS: tuple[CldrPart, ...] = get_args(CldrPart)


def _date(rng: random.Random, locale: Locale) -> str:
    day = _FIRST_DAY + datetime.timedelta(days=rng.randrange(4 * 365))
    return format_date(day, rng.choice(["long", "full"]), locale)


def _places(rng: random.Random, locale: Locale) -> str:
    codes = rng.sample(_PLACES, rng.randint(1, 3))
    return format_list([locale.territories[code] for code in codes], locale=locale)


def _languages(rng: random.Random, locale: Locale) -> str:
    codes = rng.sample(_LANGUAGES, rng.randint(1, 2))
    return format_list([locale.languages[code] for code in codes], locale=locale)


def _currency(rng: random.Random, locale: Locale) -> str:
    return str(locale.currencies[rng.choice(_CURRENCIES)])


_SHAPES: list[tuple[str, list[Callable[[random.Random, Locale], str]]]] = [
    ("{}: {}", [_date, _places]),
    ("{}: {}", [_date, _languages]),
    ("{} ({})", [_languages, _places]),
    ("{}: {}", [_places, _currency]),
    ("{} ({})", [_currency, _date]),
]


def _render(phrase: int, locale: Locale) -> str:
    rng = random.Random(phrase)
    template, slots = rng.choice(_SHAPES)
    return template.format(*(slot(rng, locale) for slot in slots))


def generate_phrases(languages: Sequence[str], part: CldrPart, lines: int) -> Iterator[Row]:
    """Each part draws from its own phrases. Two may read alike; preparation removes those."""
    rng = random.Random(f"{part} {sorted(languages)}")
    locales = [_locale(language) for language in languages]
    for _ in range(lines):
        phrase = rng.getrandbits(48) * len(_PARTS) + _PARTS.index(part)
        yield tuple(_render(phrase, locale) for locale in locales)


def _locale(language: str) -> Locale:
    try:
        locale = Locale.parse(language)
        if (
            set(_PLACES) <= set(locale.territories)
            and set(_LANGUAGES) <= set(locale.languages)
            and set(_CURRENCIES) <= set(locale.currencies)
        ):
            return locale
    except (UnknownLocaleError, ValueError):
        pass
    raise UserError(f"CLDR has too few names in {language!r} to generate text; give it files")
