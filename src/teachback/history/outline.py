"""What a run stores of its settings and its recipe, so that later ones need not be the same."""

from pathlib import Path
from typing import Any, Self

from teachback.config.base import Settings
from teachback.config.in_effect import settings_in_effect
from teachback.config.languages import Direction
from teachback.config.schema import Config
from teachback.config.source_names import given_names
from teachback.pipeline.graph import Graph, System


class Outline(Settings):
    settings: dict[str, Any]  # nested, as in params.yaml
    primary_directions: list[Direction]
    systems: dict[str, System]
    source_names: dict[Path, str]  # for the raw copies whose source the user gave a `name`

    @classmethod
    def of(cls, config: Config, graph: Graph) -> Self:
        given = dict(given_names(config.data))
        return cls(
            settings=settings_in_effect(config),
            primary_directions=list(config.data.primary_directions),
            systems=graph.systems,
            source_names={copy: given[x] for copy, x in graph.sources.items() if x in given},
        )
