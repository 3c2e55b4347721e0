"""What a run stores of its settings and its recipe, so that later ones need not be the same."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from teachback.config.base import Settings
from teachback.config.data import Data
from teachback.config.in_effect import settings_in_effect
from teachback.config.languages import Direction
from teachback.config.schema import Config
from teachback.config.sources import Location, Source
from teachback.pipeline.graph import Graph, System


class Outline(Settings):
    settings: dict[str, Any]  # nested, as in params.yaml
    primary_directions: list[Direction]
    systems: dict[str, System]
    source_names: dict[Path, str]  # for the raw copies whose source the user gave a `name`

    @classmethod
    def of(cls, config: Config, graph: Graph) -> Self:
        given = dict(_given_names(config.data))
        return cls(
            settings=settings_in_effect(config),
            primary_directions=list(config.data.primary_directions),
            systems=graph.systems,
            source_names={copy: given[x] for copy, x in graph.sources.items() if x in given},
        )


def _given_names(data: Data) -> Iterator[tuple[Location, str]]:
    sources: list[tuple[Source, tuple[str, ...]]] = [
        (source, pair.languages)
        for pair, own in data.pairs.items()
        for listed in (own.train, own.dev, own.test, *own.more_tests.values())
        for source in listed or ()
    ]
    sources += [(x, (language,)) for language, own in data.monolingual.items() for x in own]
    for source, languages in sources:
        if source.name and (source.path or source.files):
            yield from ((x.location, source.name) for x in source.files_for(languages).values())
