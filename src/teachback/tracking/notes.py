"""Keeps the user's descriptions, names, tags and aliases the same in MLflow and in history/.

Whatever has a note is tagged with the date of the last one that it matched. That tells a text
which the user deleted from one which this store has yet to get.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import get_args

from mlflow import MlflowClient
from mlflow.entities import Run as MlflowRun
from mlflow.entities.model_registry import ModelVersion

from teachback.config.secrets import without_passwords
from teachback.history.notes import Note, read_notes, record_notes
from teachback.history.run import Run
from teachback.pipeline.fingerprint import short_hash
from teachback.pipeline.workspace.machine import in_turn
from teachback.tracking import local_store, tags
from teachback.tracking.project import Experiment, Project, TrackingError, failures_explained
from teachback.tracking.registry.champions import CANDIDATE, CHAMPION, FinalModel, final_models
from teachback.tracking.registry.descriptions import DESCRIPTION
from teachback.tracking.registry.models import Registry, ancestry_hint, pointer_of
from teachback.tracking.user_edits import written_by_user

_TAG, _ALIAS = "tag ", "alias "  # how the keys of a note's texts start


@dataclass(frozen=True)
class _Entry:
    """A run, a registered model, a version or an experiment."""

    subject: str
    held: Mapping[str, str]  # its tags
    set_tag: Callable[[str, str], object]
    delete_tag: Callable[[str], object]
    description: str = ""  # the user's; a run's or an experiment's is a tag
    describe: Callable[[str], object] = lambda _: None
    aliases: Collection[str] = ()
    set_alias: Callable[[str, bool], object] = lambda *_: None

    @property
    def texts(self) -> dict[str, str]:
        texts = {_TAG + key: text for key, text in written_by_user(self.held).items()}
        texts |= {DESCRIPTION: self.description} if self.description else {}
        texts |= {_ALIAS + alias: "" for alias in self.aliases}
        return {key: without_passwords(text) for key, text in texts.items()}

    def write(self, key: str, text: str | None) -> None:
        if key == DESCRIPTION:
            self.describe(text or "")
        elif key.startswith(_ALIAS):
            self.set_alias(key.removeprefix(_ALIAS), text is not None)
        elif text is None:
            self.delete_tag(key.removeprefix(_TAG))
        else:
            self.set_tag(key.removeprefix(_TAG), text)


def keep_notes(project: Project, registry: Registry, runs: Sequence[Run]) -> None:
    with in_turn("notes"):
        _rescue(project.name, runs)
        entries = _entries(project, registry, runs)
        _record(entries, is_whole=True)
        latest = (notes[-1] for subject, notes in read_notes().items() if subject in entries)
        for note in sorted(latest, key=lambda each: each.date):  # an alias goes to its last holder
            _restore(entries[note.subject], note)


def aliased_in_notes(registry: Registry) -> list[ModelVersion]:
    """With an alias that this store may not have been given yet."""
    latest = {subject: notes[-1].texts for subject, notes in read_notes().items()}
    return [
        version
        for version in registry.versions
        if any(key.startswith(_ALIAS) for key in latest.get(_subject(registry, version), ()))
    ]


def _rescue(name: str, runs: Sequence[Run]) -> None:
    """What was written since the last copy, as far as it could be read from a damaged store."""
    if (remains := local_store.remains()).exists():
        with suppress(TrackingError), failures_explained():
            project = Project(name, local_store.sqlite_uri(remains))
            _record(_entries(project, Registry(project), runs), is_whole=False)
        remains.unlink()


def _record(entries: Mapping[str, _Entry], is_whole: bool) -> None:
    known, now = read_notes(), datetime.now(UTC)
    record_notes(
        Note(date=now, subject=subject, texts=texts)
        for subject, entry in entries.items()
        if (texts := _merged(entry, known[subject], is_whole)) != _latest(known[subject])
    )


def _merged(entry: _Entry, notes: Sequence[Note], is_whole: bool) -> dict[str, str]:
    """The latest note, with what the user has changed here since the store last matched one."""
    held, date = entry.texts, entry.held.get(tags.NOTED)
    matched = _latest([note for note in notes if note.date.isoformat() == date])
    if date and is_whole and all(note.date.isoformat() != date for note in notes):
        return held  # history/ is behind the store
    deleted = matched.keys() - held.keys() if is_whole else set()
    kept = {key: text for key, text in _latest(notes).items() if key not in deleted}
    return kept | {key: text for key, text in held.items() if matched.get(key) != text}


def _latest(notes: Sequence[Note]) -> dict[str, str]:
    return notes[-1].texts if notes else {}


def _restore(entry: _Entry, note: Note) -> None:
    held = entry.texts
    for key in held | note.texts:
        if held.get(key) != note.texts.get(key):
            entry.write(key, note.texts.get(key))
    if entry.held.get(tags.NOTED) != (date := note.date.isoformat()):
        entry.set_tag(tags.NOTED, date)


def _entries(project: Project, registry: Registry, runs: Sequence[Run]) -> dict[str, _Entry]:
    """Not those of other workspaces' runs. Of two with one subject, the one that has a note."""
    ids, finals = {run.id for run in runs}, {x.stage: x for x in final_models(registry, runs)}
    versions = (each for each in registry.versions if each.tags[tags.RUN] in ids)
    found = [
        *(x for which in get_args(Experiment) for x in _experiment(project, which, ids)),
        *(_model(registry, stage) for stage in registry.models),
        *(_version(registry, x, finals.get(registry.stage_of(x))) for x in versions),
    ]
    return {each.subject: each for each in sorted(found, key=lambda each: bool(each.texts))}


def _experiment(project: Project, which: Experiment, ids: Collection[str]) -> Iterator[_Entry]:
    client, number = project.client, project.experiment(which)
    yield _Entry(
        f"experiment {which}",
        client.get_experiment(number).tags,
        partial(client.set_experiment_tag, number),
        partial(client.delete_experiment_tag, number),
    )
    for run in project.runs(which):
        if run.info.lifecycle_stage == "active" and run.data.tags.get(tags.RUN) in ids:
            yield _run(client, which, run)


def _run(client: MlflowClient, which: Experiment, run: MlflowRun) -> _Entry:
    held = dict(run.data.tags)
    subject = f"{which} {held[tags.RUN]} {held.get(tags.KEY, '')}".strip()
    if stage := held.get(tags.STAGE):  # another store may have it under another run
        subject = f"stage {stage} {held.get(tags.KEY)}"
        held[tags.WRITTEN + tags.NAME] = short_hash(stage)
    run_id = run.info.run_id
    return _Entry(
        subject, held, partial(client.set_tag, run_id), partial(client.delete_tag, run_id)
    )


def _model(registry: Registry, stage: str) -> _Entry:
    client, model = registry.client, registry.models[stage]
    return _Entry(
        f"model {stage}",
        model.tags,
        partial(client.set_registered_model_tag, model.name),
        partial(client.delete_registered_model_tag, model.name),
        model.description or "",
        partial(client.update_registered_model, model.name),
    )


def _version(registry: Registry, version: ModelVersion, final: FinalModel | None) -> _Entry:
    client, stage = registry.client, registry.stage_of(version)
    held = [x for x in registry.aliases(stage) if registry.with_alias(stage, x) is version]
    ours = {CANDIDATE} if final else set()
    if final and (final.appointed or version) is version:
        ours.add(CHAMPION)

    def set_alias(alias: str, is_wanted: bool) -> None:
        if is_wanted:
            registry.set_alias(stage, alias, version)
        elif registry.with_alias(stage, alias) is version:
            heir = final.appointed if final and alias == CHAMPION else None
            registry.set_alias(stage, alias, heir)

    text = version.description or ""
    is_ours = version.tags.get(tags.WRITTEN + DESCRIPTION) == short_hash(text)
    return _Entry(
        _subject(registry, version),
        version.tags,
        partial(client.set_model_version_tag, version.name, version.version),
        partial(client.delete_model_version_tag, version.name, version.version),
        "" if is_ours or text == ancestry_hint(version.tags[tags.MD5]) else text,
        partial(client.update_model_version, version.name, version.version),
        [alias for alias in held if alias not in ours],
        set_alias,
    )


def _subject(registry: Registry, version: ModelVersion) -> str:
    """Its number may differ in another store."""
    decoding = short_hash(pointer_of(version).decoding.model_dump())[:8]
    return f"version {registry.stage_of(version)} {version.tags[tags.MD5]} {decoding}"
