"""Checks the arguments that say how to read a file."""

from typing import Any, TypeVar

from pydantic import ValidationError

from teachback.config.languages import language_code
from teachback.config.sources import Reading
from teachback.errors import UserError

R = TypeVar("R", bound=Reading)


def reading_arguments(settings: type[R], values: dict[str, Any]) -> R:
    try:
        return settings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        flag = f"--{problem['loc'][0]}: " if problem["loc"] else ""
        raise UserError(flag + problem["msg"]) from None


def language_argument(text: str) -> str:
    """Also as other tools write it, such as zh-Hant or EN."""
    language, *variety = text.replace("-", "_").split("_")
    try:
        return language_code("_".join([language.lower(), *variety]))
    except ValueError as error:
        raise UserError(f"--lang: {error}") from None
