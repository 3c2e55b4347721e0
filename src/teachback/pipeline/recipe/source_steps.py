"""The stages that bring sources in. A file that several sources name is brought in once."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from teachback.config.outside import NamedModel
from teachback.config.schema import Config
from teachback.config.sources import (
    File,
    FilteredSource,
    Location,
    NestedModelFolder,
    Reading,
    ScoredSource,
    Source,
)
from teachback.corpus.filters.similarity import SimilarityFilter
from teachback.corpus.filters.user_function import UserFunction
from teachback.corpus.sources.raw_text import RawFiles, RawSource
from teachback.pipeline import layout
from teachback.pipeline.graph import Graph
from teachback.stages.data.generate import Generate
from teachback.stages.data.held_out import ScoredText
from teachback.stages.data.ingest import Ingest
from teachback.stages.data.similarity import ScoreSimilarity

Languages = tuple[str, ...]


@dataclass(frozen=True)
class SourceSteps:
    """`key` is a list of sources in params.yaml, and `name` what their stages are called."""

    graph: Graph
    config: Config

    def ingest(
        self, key: str, name: str, sources: Sequence[Source], languages: Languages
    ) -> list[RawSource]:
        return [
            RawSource(
                name=f"{key}, source {number}" if len(sources) > 1 else key,
                files=self._files(key, _numbered(name, number), source, languages),
                limits=self.config.data.limits,
                most_segments=self.config.most_segments(source),
                check_sides=self.config.language_id.check_sides and len(languages) > 1,
            )
            for number, source in enumerate(sources, 1)
        ]

    def ingest_for_training(
        self, key: str, name: str, sources: Sequence[FilteredSource], languages: Languages
    ) -> list[RawSource]:
        """With the filters that need files of their own."""
        filtered = []
        raws = self.ingest(key, name, sources, languages)
        for number, (source, raw) in enumerate(zip(sources, raws, strict=True), 1):
            raw = raw.model_copy(update={"aligns": len(languages) > 1})
            filters = {
                "similarity": self._similarity(_numbered(name, number), raw),
                "function": self._function(_numbered(name, number), source.filter),
            }
            filtered.append(raw.model_copy(update=filters))
        return filtered

    def model_files(self, name: str, settings: NamedModel) -> dict[str, Any]:
        """The fields of a HubJob."""
        files = None
        if not settings.hub:
            (files,) = self.copy(name, {"model": NestedModelFolder(path=settings.model)})
        return {"hub": settings.hub, "revision": settings.revision, "files": files}

    def ingest_test_set(
        self, key: str, name: str, sources: Sequence[ScoredSource], languages: Languages
    ) -> list[ScoredText]:
        texts = []
        raws = self.ingest(key, name, sources, languages)
        for number, (source, raw) in enumerate(zip(sources, raws, strict=True), 1):
            references = [
                self._copies(f"{_numbered(name, number)}+ref{n}", {(direction.target,): file})[0]
                for n, file in enumerate(source.references or [], 2)
                if (direction := source.direction)
            ]
            texts.append(ScoredText(source=raw, direction=source.direction, references=references))
        return texts

    def copy(self, name: str, locations: dict[str, Location]) -> list[Path]:
        """The folder of each location, in order. The keys name those that are new."""
        folders = {location: folder for folder, location in self.graph.sources.items()}
        new = {
            location: layout.RAW / name / label
            for label, location in reversed(locations.items())
            if location not in folders
        }
        if new:
            self.graph.sources |= {folder: location for location, folder in new.items()}
            self.graph.add(f"ingest-{name}", Ingest(out=sorted(new.values())))
        return [(folders | new)[location] for location in locations.values()]

    def _similarity(self, name: str, source: RawSource) -> SimilarityFilter | None:
        if not (settings := self.config.filters.similarity) or len(source.languages) < 2:
            return None
        job = ScoreSimilarity(
            **self.model_files("similarity-model", settings),
            source=source,
            out=layout.SIMILARITY / name,
        )
        scores = self.graph.add(f"similarity-{name}", job).out
        return SimilarityFilter(scores=scores, threshold=settings.threshold)

    def _function(self, name: str, given: str | None) -> UserFunction | None:
        if not given:
            return None
        path, _, function = given.rpartition(":")
        (folder,) = self.copy(f"{name}+filter", {"code": Location(path=path)})
        return UserFunction(folder=folder, name=function)

    def _files(self, key: str, name: str, source: Source, languages: Languages) -> list[RawFiles]:
        if source.path or source.files:
            return self._copies(name, source.files_for(languages))
        if source.cldr and source.lines:
            folders = {language: layout.RAW / name / language for language in languages}
            phrases = Generate(
                part=source.cldr, lines=source.lines, babel_version=version("babel"), out=folders
            )
            self.graph.add(f"ingest-{name}", phrases)
            return [RawFiles(folder=folders[each], languages=[each]) for each in languages]
        self.graph.blockers.append(
            f"{key} needs a path or URL in place of `missing`: {source.missing}"
        )
        job = Ingest(out=[layout.RAW / name / "-".join(languages)])
        (folder,) = self.graph.add(f"ingest-{name}", job).out
        return [RawFiles(folder=folder, languages=list(languages))]

    def _copies(self, name: str, files: dict[Languages, File]) -> list[RawFiles]:
        folders = self.copy(name, {"-".join(each): file.location for each, file in files.items()})
        return [
            RawFiles(
                folder=folder,
                languages=list(languages),
                reading=Reading(**{key: getattr(file, key) for key in Reading.model_fields}),
            )
            for (languages, file), folder in zip(files.items(), folders, strict=True)
        ]


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}+{number}"  # no test set's name has a +
