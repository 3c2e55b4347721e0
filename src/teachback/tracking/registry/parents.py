"""Puts the earlier results that params.yaml names where `ingest` finds them, as any source."""

from dataclasses import dataclass
from pathlib import Path

from teachback.config.outside import IN_HISTORY, REGISTRY
from teachback.config.sources import Parent, ParentVocabularies
from teachback.errors import UserError
from teachback.events import Events
from teachback.files import replacing, write_if_changed
from teachback.history.archive import Archive
from teachback.history.parents import PARENTAGE, Parentage
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.dvc.objects import Objects
from teachback.pipeline.graph import Graph
from teachback.pipeline.workspace.origins import parent_folder
from teachback.tracking import tags


@dataclass(frozen=True)
class _Found:
    parentage: Parentage
    contents: dict[Path, str]  # the hash of what goes at each path in the copy
    objects: Objects


def fetch_parents(graph: Graph, events: Events) -> None:
    """One that cannot be had today stays as it was, if this workspace has had it before."""
    for copy, parent in graph.sources.items():
        if not isinstance(parent, Parent):
            continue
        folder = parent_folder(parent)
        try:
            is_model = not isinstance(parent, ParentVocabularies)
            _refresh(folder, _model(parent.path) if is_model else _vocabularies(parent.path))
        except UserError as error:
            if not (folder.exists() or Lock().fingerprint(graph.producer(copy).name)):
                raise UserError(f"params.yaml names {parent.path}: {error}") from None
            events.warn(f"{error}. An earlier copy of {parent.path} must stand in")


def _model(uri: str) -> _Found:
    return _in_history(uri) if uri.startswith(IN_HISTORY) else _registered(uri)


def _in_history(uri: str) -> _Found:
    name, _, stage = uri.removeprefix(IN_HISTORY).partition("/")
    archive = Archive()
    if not (run := next((each for each in archive.stored if each.id == name), None)):
        raise UserError(f"{name!r} is no run's id; `teachback lineage` lists them")
    if not (model := run.model(stage)):
        raise UserError(f"run {run.id} has no model called {stage!r}; name one of its stages")
    parentage = Parentage(run=run.id, made_by={stage: model.md5})
    return _Found(parentage, {Path(): model.md5}, archive.objects)


def _registered(uri: str) -> _Found:
    from teachback.tracking.registry.models import find_version, pointer_of

    pointer = pointer_of(version := find_version(uri))
    made_by = {version.tags[tags.STAGE]: pointer.md5}
    parentage = Parentage(run=version.tags[tags.RUN], made_by=made_by)
    return _Found(parentage, {Path(): pointer.md5}, pointer.storage.objects())


def _vocabularies(name: str) -> _Found:
    archive = Archive()
    run = archive.find(_model(name).parentage.run if name.startswith(REGISTRY) else name)
    files = {
        stage: file
        for stage, step in run.steps.items()
        if (file := step.output_under(layout.VOCABULARIES))
    }
    parentage = Parentage(run=run.id, made_by={stage: file.md5 for stage, file in files.items()})
    return _Found(parentage, {Path(x.path.name): x.md5 for x in files.values()}, archive.objects)


def _refresh(folder: Path, found: _Found) -> None:
    if (held := Parentage.beside(folder)) and held.made_by == found.parentage.made_by:
        return
    with replacing(folder) as partial:
        for path, md5 in found.contents.items():
            found.objects.copy(md5, partial / path)
        write_if_changed(partial / PARENTAGE, found.parentage.model_dump_json() + "\n")
