"""Decides which rows of a user's text are fit to train on. Rows come normalised."""

import re
from collections.abc import Iterable, Sequence

import regex

from teachback.config.data import Filters
from teachback.corpus.filters.funnel import Filter
from teachback.corpus.folder import Row
from teachback.corpus.language_id.names import usual_scripts
from teachback.corpus.normalisation import has_tags, matching_key
from teachback.corpus.scripts import has_words, length_in_letters

NO_WORDS, HELD_OUT = "no words", "held out"
TOO_LONG, LENGTH_RATIO, COPY = "too long", "length ratio", "untranslated"
MARKUP, WRONG_SCRIPT = "markup", "wrong script"

# Added to both lengths, so that "No." may translate as "Lalle ba haka ba."
_RATIO_SLACK_CHARACTERS = 10
_WORD_CHARACTER = re.compile(r"[^\W_]")
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")


def training_filters(
    settings: Filters, languages: Sequence[str], held_out_keys: Iterable[str]
) -> list[Filter]:
    return [*quality_filters(settings, languages), held_out(held_out_keys)]


def quality_filters(settings: Filters, languages: Sequence[str]) -> list[Filter]:
    """In the order in which they apply."""
    is_bitext = len(languages) > 1
    scripts = [settings.scripts.get(each) or usual_scripts(each) for each in languages]
    optional = [
        (is_bitext, length_ratio(settings.max_length_ratio)),
        (is_bitext and settings.copies, untranslated),
        (settings.markup, markup),
        (settings.script, wrong_script(scripts)),
    ]
    return [no_words, too_long(settings.max_characters), *(x for is_on, x in optional if is_on)]


def no_words(row: Row) -> str | None:
    return None if all(map(_WORD_CHARACTER.search, row)) else NO_WORDS


def too_long(max_characters: int) -> Filter:
    return lambda row: TOO_LONG if max(map(len, row)) > max_characters else None


def length_ratio(limit: float) -> Filter:
    def find_fault(row: Row) -> str | None:
        first = length_in_letters(row[0]) + _RATIO_SLACK_CHARACTERS
        second = length_in_letters(row[1]) + _RATIO_SLACK_CHARACTERS
        return LENGTH_RATIO if first > limit * second or second > limit * first else None

    return find_fault


def untranslated(row: Row) -> str | None:
    """One word may well be the same in both languages: a name, or COVID-19."""
    first, second = row
    if _initial(first) != _initial(second) or not has_words(first, 2):  # spares most rows the keys
        return None
    return COPY if matching_key(first) == matching_key(second) else None


def _initial(text: str) -> str:
    found = _WORD_CHARACTER.search(text)
    return found[0].casefold() if found else ""


def markup(row: Row) -> str | None:
    return MARKUP if any(map(has_tags, row)) else None


def wrong_script(scripts: Sequence[Sequence[str]]) -> Filter:
    """Drops a row if most of a side's letters are in none of its scripts, where it has any."""
    sides = [
        (side, "Latn" in own, _foreign_letters(own)) for side, own in enumerate(scripts) if own
    ]

    def find_fault(row: Row) -> str | None:
        for side, is_latin, foreign in sides:
            text = row[side]
            if is_latin and text.isascii():
                continue
            count = sum(map(len, foreign.findall(text)))
            if count and 2 * count > sum(map(len, _LETTERS.findall(text))):
                return WRONG_SCRIPT
        return None

    return find_fault


def _foreign_letters(scripts: Sequence[str]) -> regex.Pattern[str]:
    own = "".join(rf"\p{{Script={script}}}" for script in [*scripts, "Common", "Inherited"])
    return regex.compile(rf"[[^{own}]&&[\p{{L}}\p{{M}}]]+", regex.VERSION1)


def held_out(keys: Iterable[str]) -> Filter:
    """`keys` are the matching keys of the sentences that nothing may train on."""
    forbidden = set(keys) - {""}
    return lambda row: None if forbidden.isdisjoint(map(matching_key, row)) else HELD_OUT
