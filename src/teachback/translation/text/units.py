"""Whether each quantity still has its unit, as a symbol or by one of its names in CLDR."""

import unicodedata
from collections import defaultdict
from functools import cache
from itertools import product
from typing import Literal

import regex
from babel import Locale, UnknownLocaleError
from babel.units import format_unit

from teachback.config.languages import Direction

_SYMBOLS = {
    **{"microgram": "μg", "milligram": "mg", "gram": "g", "kilogram": "kg", "tonne": "t"},
    **{"milliliter": "ml", "centiliter": "cl", "deciliter": "dl", "liter": "l", "gallon": "gal"},
    **{"millimeter": "mm", "centimeter": "cm", "meter": "m", "kilometer": "km", "micrometer": "μm"},
    **{"inch": "in", "foot": "ft", "mile": "mi", "ounce": "oz", "pound": "lb"},
    **{"millisecond": "ms", "second": "s", "minute": "min", "hour": "h", "day": "d"},
    **{"week": "wk", "month": "mo", "year": "yr", "celsius": "°C", "fahrenheit": "°F"},
    **{"kilobyte": "kB", "megabyte": "MB", "gigabyte": "GB", "terabyte": "TB"},
}
_OTHER_SPELLINGS = {"mcg": "μg", "ug": "μg", "KB": "kB", "lbs": "lb", "mL": "ml", "L": "l"}
_SYMBOL = regex.compile(
    r"[nμmcdkMGT]?(?:[gmlLsWVAJB]|Wh|Hz|mol|Pa|Sv|Gy|cal)|°[CF]|mcg|ug|KB|oz|lbs?|ft|[%‰\p{Sc}]"
)
_QUANTITY = regex.compile(
    r"(?:(?<before>\p{Sc}) ?)?(?<![\d.,])(?<number>\d++(?:[.,]\d++)*+)"
    r"[ -]?(?<unit>°?[\p{L}\p{M}]++|[%‰\p{Sc}](?! ?\d))?"
)
_WORD = regex.compile(r"°?[\p{L}\p{M}]++")
_LENGTHS: list[Literal["long", "short"]] = ["long", "short"]
_STEM = 5  # letters, so that kilometres and Kilometern are found too


def unit_changed(source: str, translation: str, direction: Direction) -> bool:
    """A number has another unit, or a symbol such as mg has left no trace."""
    source, translation = (unicodedata.normalize("NFKC", x) for x in (source, translation))
    if not (given := _quantities(source, direction.source)):
        return False
    written = _quantities(translation, direction.target)
    if any(units.isdisjoint(written.get(number, units)) for number, units in given.items()):
        return True
    stems = {word.casefold()[:_STEM] for word in _WORD.findall(translation)}
    symbols = {_symbol(each["unit"]) for each in _QUANTITY.finditer(source) if each["unit"]}
    return any(
        stems.isdisjoint(name.casefold()[:_STEM] for name in _names_of(symbol, direction.target))
        for symbol in symbols
        if len(symbol) > 1  # 5m and 1990s need not be quantities
    )


def _quantities(text: str, language: str) -> dict[str, set[str]]:
    """The units that each number may have, by their symbols."""
    found = defaultdict[str, set[str]](set)
    for each in _QUANTITY.finditer(text):
        unit = each["before"] or each["unit"] or ""
        if units := {_symbol(unit), *_meanings(language).get(unit.casefold(), ())} - {""}:
            found["".join(str(int(x)) for x in each["number"] if x.isdecimal())] |= units
    return found


def _symbol(word: str) -> str:
    return _OTHER_SPELLINGS.get(word, word.replace("L", "l")) if _SYMBOL.fullmatch(word) else ""


def _names_of(symbol: str, language: str) -> list[str]:
    spellings = [name for name, usual in _OTHER_SPELLINGS.items() if usual == symbol]
    return [symbol, *spellings, *(x for x, units in _meanings(language).items() if symbol in units)]


@cache
def _meanings(language: str) -> dict[str, set[str]]:
    """The symbols of the units that each one-word name may mean."""
    try:
        locale = Locale.parse(language)
    except (UnknownLocaleError, ValueError):
        return {}
    meanings = defaultdict(set)
    for unit, count, length in product(_SYMBOLS, (1, 2, 5), _LENGTHS):  # 1, 2 and 5 for plurals
        name = (
            format_unit(count, unit, length, locale=locale).replace(str(count), "").strip(" .\xa0")
        )
        if len(name) > 2 or not name.isascii():  # in and a are words too
            meanings[unicodedata.normalize("NFKC", name).casefold()].add(_SYMBOLS[unit])
    return meanings
