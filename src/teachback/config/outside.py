"""Settings for models that this run does not train: pretrained ones, and earlier runs'."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from teachback.config.base import OneOrMore, Settings
from teachback.config.languages import Direction, Language
from teachback.config.models import Precision

REGISTRY = "models:/"  # starts the URI of a registered version

_Text = Annotated[str, Field(min_length=1)]


class Pretrained(Settings):
    """A Hugging Face translation model."""

    hub: _Text | None = None
    path: _Text | None = None
    revision: _Text | None = None
    directions: OneOrMore[Direction] | None = None
    languages: dict[Language, _Text] = Field(default_factory=dict)
    precision: Precision | None = None
    unpickle: bool = False

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if bool(self.hub) == bool(self.path):
            raise ValueError("give one of `hub`, a name such as google-t5/t5-small, or `path`")
        if self.path and self.revision:
            raise ValueError("`revision` belongs beside `hub`; a folder goes by its contents")
        return self


def for_direction(template: str, direction: Direction) -> str:
    names = {"direction": str(direction), "source": direction.source, "target": direction.target}
    for name, value in names.items():
        template = template.replace(f"{{{name}}}", value)
    return template
