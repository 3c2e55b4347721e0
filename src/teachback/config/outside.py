"""Settings for models that this run does not train: to translate, to filter and to score."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from teachback.config.base import OneOrMore, Settings, expecting
from teachback.config.languages import Direction, Language
from teachback.config.models import Precision

REGISTRY = "models:/"  # starts the URI of a registered version
IN_HISTORY = f"{REGISTRY}history/"  # and this, with RUN/STAGE, that of a model in history/
# The name under `imported` for the models that `retrain` continues. Their shapes may differ.
LAST_CHAMPION = "last-champion"

SystemName = Annotated[
    str, Field(pattern=r"^[a-z][a-z0-9_-]*$"), expecting("a name in lower case, such as last-year")
]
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


class NamedModel(Settings):
    model: _Text  # a name on the hub, or a folder
    revision: _Text | None = None

    @property
    def hub(self) -> str | None:
        return None if self.model.startswith((".", "/", "~")) else self.model

    @model_validator(mode="after")
    def _has_revision_only_on_the_hub(self) -> Self:
        if self.revision and not self.hub:
            raise ValueError("`revision` is for a model on the hub; a folder goes by its contents")
        return self


class Similarity(NamedModel):
    threshold: Annotated[float, Field(ge=0, lt=1)] = 0.55


class Comet(NamedModel):
    unpickle: bool = False

    @model_validator(mode="after")
    def _is_trusted(self) -> Self:
        if not self.unpickle:
            raise ValueError("COMET's checkpoints are pickles; if you trust it, add unpickle: true")
        return self


def for_direction(template: str, direction: Direction) -> str:
    names = {"direction": str(direction), "source": direction.source, "target": direction.target}
    for name, value in names.items():
        template = template.replace(f"{{{name}}}", value)
    return template
