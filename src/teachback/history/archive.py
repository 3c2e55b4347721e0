"""The folder history/, which has a folder for each run: its lock, its parameters and its label."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML

from teachback.config.loading import PARAMS, parse_config
from teachback.errors import UserError
from teachback.history.changes import LONGEST_LABEL, describe_change
from teachback.history.code_version import code_version
from teachback.history.objects import NotAtHand, Objects, places_of
from teachback.history.run import About, Artifact, Run, Step, run_id
from teachback.history.secrets import without_secrets
from teachback.pipeline import layout
from teachback.pipeline.graph import CHECK
from teachback.pipeline.lock import Lock
from teachback.pipeline.recipe import build_graph

ABOUT = "run.json"
CURRENT, PREVIOUS = "current", "previous"


class Archive:
    def __init__(self, lock: Lock | None = None) -> None:
        self._lock = lock or Lock()
        self.runs = sorted(  # oldest first
            map(_read_run, layout.HISTORY.glob(f"[!.]*/{ABOUT}")), key=lambda run: run.about.date
        )

    @cached_property
    def objects(self) -> Objects:
        return Objects(places_of())

    @cached_property
    def current(self) -> Run | None:
        """The run that dvc.lock describes. It is stored if it is new."""
        if not (steps := self._locked_steps):
            return None
        stored = next((run for run in self.runs if run.id == run_id(steps)), None)
        return stored or self._store(steps)

    def keep_unfinished_run(self) -> None:
        """Stores the lock's run, if new jobs are about to replace models that no run lists."""
        jobs = json.loads(layout.FINGERPRINTS.read_bytes())
        replaced = {
            name
            for name, entry in self._lock.stages.items()
            if self._lock.fingerprint(name) != jobs.get(name)
            and any(each["path"].startswith(f"{layout.MODELS}/") for each in entry.get("outs", []))
        }
        try:
            steps = [
                step for step in (self._locked_steps if replaced else []) if step.stage in replaced
            ]
            if any(not self.first_with(x) and x.record(self.objects).is_training for x in steps):
                self._store(self._locked_steps)
        except NotAtHand:
            pass  # it was never pulled, so there is nothing here to lose

    def find(self, name: str = CURRENT) -> Run:
        """By its id or the start of that, by its label, or as `current` or `previous`."""
        if name in (CURRENT, PREVIOUS):
            if not (current := self.current):
                raise UserError("no stage has finished here yet; start with `teachback run`")
            others = [run for run in self.runs if run.id != current.id]
            if name == PREVIOUS and not others:
                raise UserError("there has been only one run")
            return current if name == CURRENT else others[-1]
        found = [run for run in self.runs if name == run.about.label or run.id.startswith(name)]
        if len(found) != 1:
            fault = "names several runs" if found else f"is not a run in {layout.HISTORY}/"
            raise UserError(f"{name!r} {fault}; `teachback lineage` lists their ids")
        return found[0]

    def first_with(self, step: Step) -> Run | None:
        """The run that made it."""
        return next((run for run in self.runs if run.steps.get(step.stage) == step), None)

    def relabel_current(self, label: str) -> None:
        old, label = self.find(CURRENT), " ".join(label.split())[:LONGEST_LABEL]
        self.current = Run(old.id, old.about.model_copy(update={"label": label}), old.lock)
        self.runs[self.runs.index(old)] = self.current
        _write_about(self.current.about, layout.HISTORY / old.id)

    @cached_property
    def current_jobs(self) -> dict[str, str]:
        """The fingerprint of each stage of the lock's run."""
        md5 = self._lock.md5(CHECK, layout.FINGERPRINTS)
        return json.loads(self.objects.read(md5)) if md5 else {}

    @cached_property
    def _locked_steps(self) -> list[Step]:
        """A lock also holds removed stages, and those that a stopped run did not reach."""
        steps, made = [], set[Artifact]()
        for name, fingerprint in self.current_jobs.items():
            if self._lock.fingerprint(name) == fingerprint:
                step = Step.from_lock(self._lock, name)
                if made.issuperset(step.inputs):
                    steps.append(step)
                    made.update(step.outputs)
        return steps

    def _store(self, steps: list[Step]) -> Run:
        sources = build_graph(parse_config(self._lock.params)).sources
        about = About(
            date=datetime.now(UTC),
            label="",
            is_complete=len(steps) == len(self.current_jobs),
            teachback=code_version(),
            sources={folder: without_secrets(each.path) for folder, each in sources.items()},
        )
        folder = layout.HISTORY / run_id(steps)
        layout.HISTORY.mkdir(exist_ok=True)
        with TemporaryDirectory(prefix=".partial-", dir=layout.HISTORY) as staging:
            (partial := Path(staging, "run")).mkdir()
            self._write_lock([CHECK, *(step.stage for step in steps)], partial)
            run = Run(folder.name, about, Lock(partial / layout.DVC_LOCK))
            label = describe_change(self.runs[-1] if self.runs else None, run)
            _write_about(about.model_copy(update={"label": label}), partial)
            if not folder.exists():  # another process may have been quicker
                partial.rename(folder)
        self.runs.append(_read_run(folder / ABOUT))
        return self.runs[-1]

    def _write_lock(self, stages: Iterable[str], folder: Path) -> None:
        entries = {name: self._lock.stages[name] for name in stages}
        _write_yaml({"schema": "2.0", "stages": entries}, folder / layout.DVC_LOCK)
        _write_yaml(self._lock.params, folder / PARAMS)


def _read_run(about: Path) -> Run:
    try:
        found = About.model_validate_json(about.read_bytes())
    except ValidationError:
        raise UserError(
            f"{about} is damaged, or from a later teachback; restore it from git, or upgrade"
        ) from None
    if not (lock := about.with_name(layout.DVC_LOCK.name)).is_file():
        raise UserError(f"{lock} is missing; restore it from git, or remove {about.parent}")
    return Run(about.parent.name, found, Lock(lock))


def _write_about(about: About, folder: Path) -> None:
    layout.write_if_changed(folder / ABOUT, about.model_dump_json(indent=1) + "\n")


def _write_yaml(values: Any, path: Path) -> None:
    yaml = YAML(typ="safe")
    yaml.default_flow_style, yaml.sort_base_mapping_type_on_output = False, False  # type: ignore[assignment]
    yaml.dump(values, path)
