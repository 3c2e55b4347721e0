"""The stages that bring in models which this run does not train."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.outside import REGISTRY, Pretrained, for_direction
from teachback.config.sources import Location, ModelFolder, Parent, SystemFolder
from teachback.config.steps import teacher_name
from teachback.pipeline import layout
from teachback.pipeline.graph import Graph, System
from teachback.pipeline.recipe.source_steps import SourceSteps
from teachback.stages.data.held_out import OutsideModel
from teachback.stages.data.hub_job import is_commit
from teachback.stages.data.llm import PromptLlm
from teachback.stages.data.pretrained import ConvertPretrained
from teachback.stages.data.trainable import MakeTrainable
from teachback.stages.evaluate.glossary import ReadGlossary

_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?")


class OutsideSteps(SourceSteps):
    def systems(self) -> dict[str, System]:
        """By their names under `imported` and `pretrained`, less the language models."""
        with_files = {x: y for x, y in self.config.pretrained.items() if isinstance(y, Pretrained)}
        return {
            **{name: self._imported(name, each) for name, each in self.config.imported.items()},
            **{name: self._pretrained(name, each) for name, each in with_files.items()},
        }

    def language_models(
        self, bitext: Callable[[Direction], Path], text: dict[str, list[Path]]
    ) -> dict[str, System]:
        """Those behind an API. Their prompts need the prepared text."""
        systems = {}
        for name, settings in self.config.language_models.items():
            job = PromptLlm(
                name=name,
                settings=settings,
                bitext={each: bitext(each) for each in self.config.directions_of(name)},
                text=text,
                glossary=self.glossary() if settings.terms else None,
                seed=self.config.data.seed,
                out=layout.MODELS / "pretrained" / name,
            )
            self.graph.add(f"pretrained-{name}", job)
            self.graph.note(f"pretrained.{name}: {_destination(job)}")
            systems[name] = dict.fromkeys(job.bitext, job.out)
        return systems

    def glossary(self) -> Path | None:
        """Its stages are added once, for the prompts or else for the scores."""
        if not self.config.glossary:
            return None
        if "glossary" not in self.graph.stages:
            files = {str(number): each for number, each in enumerate(self.config.glossary, 1)}
            job = ReadGlossary(
                files=self.copy("glossary", files),
                directions=list(self.config.data.directions),
                out=layout.GLOSSARY,
            )
            self.graph.add("glossary", job)
        return layout.GLOSSARY

    def models(self) -> list[OutsideModel]:
        """Every one that params.yaml names. Any may have been trained on our dev or test lines."""
        inits = {dict(step)["init"] for step in self.config.trained_steps.values()}
        found = [
            OutsideModel(name=name, folder=folder, is_parent=name in inits)
            for name, paths in self.config.imported.items()
            for folder in dict.fromkeys(self._imported(name, paths).values())
        ]
        found += [
            OutsideModel(name=uri, folder=self.parent(uri, stage), is_parent=True)
            for stage, uri in self._inits()
            if uri.startswith(REGISTRY)
        ]
        found += [OutsideModel(name=x, is_parent=x in inits) for x in self.config.pretrained]
        return list(dict.fromkeys(found))

    def parent(self, uri: str, stage: str) -> Path:
        """A copy of the registered version that `stage` starts from."""
        (folder,) = self.copy(f"parent-{stage}", {"model": Parent(path=uri)})
        return folder

    def trainable(self, name: str, text: dict[str, list[Path]]) -> MakeTrainable:
        """A pretrained model, ready to be fine-tuned on that text."""
        converted, config = self.graph.stages[f"pretrained-{name}"].job, self.config
        assert isinstance(converted, ConvertPretrained)
        vocabulary = "multilingual" if name == config.multilingual.init else f"pretrained-{name}"
        job = MakeTrainable(
            name=name,
            converted=converted.out,
            files=converted.files,
            languages=converted.languages,
            unpickle=converted.unpickle,
            text=text,
            size=config.vocabulary.multilingual_size,
            lines_per_language=config.vocabulary.lines_per_language,
            source_tags=config.data.source_tags,
            seed=config.data.seed,
            out=layout.MODELS / "trainable" / name,
            out_vocabulary=layout.VOCABULARIES / f"{vocabulary}.model",
        )
        return self.graph.add(f"trainable-{name}", job)

    def _inits(self) -> Iterator[tuple[str, str]]:
        """By stage, in the recipe's order, since a copy is named for the first that needs it."""
        config, directions = self.config, self.config.data.primary_directions
        for direction in directions:
            yield f"baseline-{direction}", for_direction(config.baseline.init, direction)
        for name in config.objectives:
            yield f"multilingual-{name}", config.multilingual.init.replace("{objective}", name)
        if config.bt_rounds > 1:
            yield teacher_name(1), config.teacher_bt1.init
        for direction in directions:
            yield f"student-{direction}", for_direction(config.student.init, direction)
            if config.has_teacher(config.combination, direction):
                yield f"combination-{direction}", for_direction(config.combination.init, direction)

    def _imported(self, name: str, paths: dict[Direction, str]) -> System:
        locations: dict[str, Location] = {
            str(direction): (Parent if path.startswith(REGISTRY) else SystemFolder)(path=path)
            for direction, path in paths.items()
        }
        return dict(zip(paths, self.copy(f"imported-{name}", locations), strict=True))

    def _pretrained(self, name: str, settings: Pretrained) -> System:
        """One stage, or one for each direction if the model's name has a placeholder."""
        by_model = defaultdict(list)
        for direction in settings.directions or self.config.data.directions:
            by_model[for_direction(settings.hub or settings.path or "", direction)].append(
                direction
            )
        if len(by_model) > 1 and is_commit(settings.revision):
            self.graph.blockers.append(
                f"pretrained.{name}: one commit cannot be that of {len(by_model)} models; "
                "remove `revision`, and sources.lock will pin each"
            )
        system: System = {}
        for model, directions in by_model.items():
            own_name, files = f"{name}-{directions[0]}" if len(by_model) > 1 else name, None
            if settings.path:
                location = ModelFolder(path=model)
                (files,) = self.copy(f"pretrained-{own_name}", {"model": location})
            job = ConvertPretrained(
                name=name,
                hub=model if settings.hub else None,
                revision=settings.revision,
                files=files,
                directions=directions,
                languages=settings.languages,
                precision=settings.precision,
                unpickle=settings.unpickle,
                out=layout.MODELS / "pretrained" / own_name,
            )
            system |= dict.fromkeys(directions, self.graph.add(f"pretrained-{own_name}", job).out)
        return system


def _destination(job: PromptLlm) -> str:
    model, sent = job.settings, "the text that it translates, dev and test sources included"
    sent += "; pairs of the bitext" if model.examples else ""
    sent += "; terms of the glossary" if job.glossary else ""
    if _LOOPBACK.fullmatch(model.host):
        return f"{model.host}, on this machine, will be sent {sent}"
    return f"text will leave this machine for {model.host}: {sent}"


def llm_behind(system: Path, graph: Graph) -> Path | None:
    """The language model without whose API that system cannot translate."""
    job = graph.producer(system).job
    if isinstance(job, PromptLlm):
        return system
    return next(filter(None, (llm_behind(each, graph) for each in job.members)), None)
