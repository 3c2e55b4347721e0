"""The flags that several commands share."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from cyclopts import Group, Parameter, validators
from pydantic import ValidationError

from teachback.config.sources import Format, Reading
from teachback.config.trials import BASE
from teachback.errors import UserError

R = TypeVar("R", bound=Reading)


def _not_blank(_: object, text: str | None) -> None:
    if text is not None and not text.strip():
        raise ValueError("it is empty")


def _above_zero(_: object, hours: float | None) -> None:
    if hours is not None and not 0 < hours < math.inf:
        raise ValueError("expected a number above 0, such as 1.5")


SEVERAL = Parameter(consume_multiple=1)  # as in `--langs en ha`; any list's flag can be repeated
FROM, TO = Parameter("--from", metavar="LANG"), Parameter("--to", metavar="LANG")
# For the flags of a command that exclude each other.
EITHER = Parameter(group=("Parameters", Group(validator=validators.mutually_exclusive)))

Json = Annotated[bool, Parameter("--json", help="print JSON")]
Hours = Annotated[float | None, Parameter(validator=_above_zero)]
Label = Annotated[
    str | None, Parameter(validator=_not_blank, help="names the run (default: what changed)")
]
Variant = Annotated[str, Parameter(metavar="NAME", help="under `variants`")]
Seed = Annotated[int | None, Parameter(help="one of training.seed (default: the first)")]
TableRow = Annotated[str, Parameter(help="a row of the score tables")]
NoSplit = Annotated[bool, Parameter(help="take each line for one sentence")]
FileFormat = Annotated[str | None, Parameter(help=", ".join(get_args(Format)))]
Encoding = Annotated[str | None, Parameter(help="of text that is not UTF-8, such as cp1252")]
GlossaryFiles = Annotated[
    list[Path] | None, Parameter(metavar="FILE", help="terms to use: a spreadsheet, TSV or TBX")
]
MemoryFiles = Annotated[
    list[Path] | None,
    Parameter(
        metavar="FILE", help="approved translations, such as TMX or a corrected review sheet"
    ),
]


@dataclass(frozen=True)
class SystemFlags:
    """Which system `export` or `translate` was asked for."""

    system: str
    variant: str
    seed: int | None
    model: str | None
    source: str | None
    target: str | None

    def __post_init__(self) -> None:
        if self.model and (self.variant != BASE or self.seed is not None):
            raise UserError("--model names one system already; leave out --variant and --seed")


def reading_flags(settings: type[R], **values: Any) -> R:
    """Checks the flags that say how to read a file, as a source's keys of the same names."""
    try:
        return settings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        flag = f"--{problem['loc'][0]}: " if problem["loc"] else ""
        raise UserError(flag + problem["msg"]) from None
