"""Languages, the pairs that have bitext, and the directions of translation."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import AfterValidator
from pydantic_core import core_schema

from teachback.errors import UserError

_CODE = re.compile(r"[a-z]{2,3}(_[A-Za-z0-9]+)*")


def language_code(text: str) -> str:
    if not _CODE.fullmatch(text):
        raise ValueError(f"{text!r} is not a language code; write it like en, hau or sr_Latn")
    return text


def _script_code(text: str) -> str:
    import regex

    try:
        regex.compile(rf"\p{{Script={regex.escape(text)}}}")
    except regex.error:
        raise ValueError(f"{text!r} is not a Unicode script; write it like Latn or Arab") from None
    return text


Language = Annotated[str, AfterValidator(language_code)]
Script = Annotated[str, AfterValidator(_script_code)]


@dataclass(frozen=True)
class _TwoLanguages:
    """Written `en-ha` in every file."""

    languages: tuple[str, str]

    def __str__(self) -> str:
        return "-".join(self.languages)

    @classmethod
    def parse(cls, text: object) -> Self:
        if isinstance(text, cls):
            return text
        codes = str(text).split("-")
        if len(codes) != 2 or codes[0] == codes[1]:
            raise ValueError(f"{text!r} is not two different languages; write it like en-ha")
        return cls((language_code(codes[0]), language_code(codes[1])))

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            cls.parse, serialization=core_schema.to_string_ser_schema()
        )


class Direction(_TwoLanguages):
    @property
    def source(self) -> str:
        return self.languages[0]

    @property
    def target(self) -> str:
        return self.languages[1]

    @property
    def reverse(self) -> "Direction":
        return Direction((self.target, self.source))


class Pair(_TwoLanguages):
    @property
    def directions(self) -> tuple[Direction, Direction]:
        forward = Direction(self.languages)
        return forward, forward.reverse


def matching_directions(
    covered: Collection[Direction], source: str | None, target: str | None
) -> list[Direction]:
    """None matches any language."""
    found = [x for x in covered if source in (None, x.source) and target in (None, x.target)]
    if not found:
        asked = " ".join(f"{word} {x}" for word, x in (("from", source), ("to", target)) if x)
        raise UserError(f"this system does not translate {asked}; it has {_listed(covered)}")
    return found


def choose_direction(
    covered: Collection[Direction], source: str | None, target: str | None
) -> Direction:
    if len(found := matching_directions(covered, source, target)) > 1:
        raise UserError(f"say which languages to translate from and to: it has {_listed(found)}")
    return found[0]


def _listed(directions: Collection[Direction]) -> str:
    return ", ".join(map(str, directions))
