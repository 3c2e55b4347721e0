"""The folder history/, which has a folder for each run: its lock, its parameters and its label."""

import json
import subprocess
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import distribution
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from teachback.config.params import PARAMS, parse_config
from teachback.config.secrets import without_secrets
from teachback.config.trials import MAIN
from teachback.errors import UserError
from teachback.files import file_digest, replacing, write_if_changed
from teachback.history.changes import LONGEST_LABEL, describe_change
from teachback.history.run import About, Artifact, Outline, Run, Step, run_id
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Lock, as_yaml
from teachback.pipeline.dvc.objects import ObjectMissing, Objects, stores_of
from teachback.pipeline.execution.times import Times, times_of
from teachback.pipeline.graph import CHECK
from teachback.pipeline.recipe.recipe import build_graph
from teachback.pipeline.workspace.machine import in_turn, is_running
from teachback.stages.evaluate.evaluate import Evaluate
from teachback.stages.job import Role

T = TypeVar("T")

ABOUT = "run.json"
RUN_FILES = (layout.DVC_LOCK.name, PARAMS.name, ABOUT)
CURRENT, PREVIOUS = "current", "previous"

_TIMES_FILE = "times.json"
_ABOUT, _TIMES = TypeAdapter(About), TypeAdapter(dict[str, Times])

_PACKAGE_FOLDER = Path(__file__).parent.parent


class Archive:
    def __init__(self, lock: Lock | None = None, objects: Objects | None = None) -> None:
        self.lock, self._objects = lock or Lock(), objects
        found = map(_read_run, layout.HISTORY.glob(f"[!.]*/{ABOUT}"))
        self.stored = sorted(found, key=lambda run: run.about.date)

    @cached_property
    def objects(self) -> Objects:
        return self._objects or Objects(stores_of())

    @property
    def runs(self) -> list[Run]:
        """Oldest first, with the current one even if it is not stored."""
        current = self.current
        return [*self.stored, current] if current and current not in self.stored else self.stored

    @cached_property
    def current(self) -> Run | None:
        """The run that dvc.lock describes."""
        if not (steps := self._locked_steps()):
            return None
        known = {run.id: run for run in self.stored}
        return known.get(run_id(steps)) or self._new_run(steps)

    @cached_property
    def current_jobs(self) -> dict[str, str]:
        """The fingerprint of each stage of the current run, finished or not."""
        md5 = self.lock.jobs_md5
        return json.loads(self.objects.read(md5)) if md5 else {}

    def store_current(self, label: str | None = None) -> None:
        """A partial run only if it has ended, and has a label or a model or score that is new."""
        if not (run := self.find() if label else self.current):
            return
        if not run.about.is_complete:
            if label and is_running():
                raise UserError("this run is still going; label it when it has ended")
            if not label and (is_running() or not self._has_new_results(run)):
                return
        self.store(run)
        if label:
            label = self._label(" ".join(label.split())[:LONGEST_LABEL])
            about = run.about.model_copy(update={"label": label})
            self.current = self.stored[self.stored.index(run)] = replace(run, about=about)
            _write_about(about, layout.HISTORY / run.id)

    def store(self, run: Run) -> None:
        if all(run.id != each.id for each in self.stored):
            _write_run(run)
            self.stored.append(run)

    def store_before_new_jobs(self) -> None:
        """They would replace the results of a run that never reached `publish`."""
        if self.lock.jobs_md5 != file_digest(layout.FINGERPRINTS, "md5"):
            with suppress(ObjectMissing):  # it was never pulled, so there is nothing here to lose
                self.store_current()

    def find(self, name: str = CURRENT) -> Run:
        """By its id or the start of that, by its label, or as `current` or `previous`."""
        if name in (CURRENT, PREVIOUS):
            if not self.current:
                raise UserError("no stage has finished here yet; start with `teachback run`")
            others = [run for run in self.stored if run is not self.current]
            if name == PREVIOUS and not others:
                raise UserError("there has been only one run")
            return self.current if name == CURRENT else others[-1]
        found = [run for run in self.runs if name == run.about.label or run.id.startswith(name)]
        if len(found) != 1:
            fault = "names several runs" if found else f"is not a run in {layout.HISTORY}/"
            raise UserError(f"{name!r} {fault}; `teachback lineage` lists their ids")
        return found[0]

    def first_with(self, step: Step) -> Run | None:
        """The stored run that made it."""
        return next((run for run in self.stored if run.steps.get(step.stage) == step), None)

    def _has_new_results(self, run: Run) -> bool:
        unlisted = (step for step in run.steps.values() if not self.first_with(step))
        records = (step.record(self.objects) for step in unlisted)
        return any(x.role is Role.TRAINING or isinstance(x.job, Evaluate) for x in records)

    def _locked_steps(self) -> list[Step]:
        """A lock also holds removed stages, and those that a stopped run did not reach."""
        steps, made = [], set[Artifact]()
        for name, fingerprint in self.current_jobs.items():
            if self.lock.fingerprint(name) == fingerprint:
                step = Step.from_lock(self.lock, name)
                if made.issuperset(step.inputs):
                    steps.append(step)
                    made.update(step.outputs)
        return steps

    def _new_run(self, steps: list[Step]) -> Run:
        graph = build_graph(config := parse_config(self.lock.params, trial=self.lock.trial))
        about = About(
            date=datetime.now(UTC),
            label="",
            is_complete=len(steps) == len(self.current_jobs),
            teachback=code_version(),
            sources={x: without_secrets(location.path) for x, location in graph.sources.items()},
            outline=Outline.of(config, graph),
        )
        names = [CHECK, *(step.stage for step in steps)]
        lock = Lock.of({name: self.lock.stages[name] for name in names})
        executed = (step for step in steps if not self.first_with(step))
        times = {x.stage: found for x in executed if (found := times_of(x.record_md5))}
        run = Run(run_id(steps), about, lock, times)
        same_trial = (each for each in reversed(self.stored) if each.lock.trial == self.lock.trial)
        earlier = next(same_trial, None)
        change = describe_change(earlier, run) if earlier or self.lock.trial == MAIN else ""
        return replace(run, about=about.model_copy(update={"label": self._label(change)}))

    def _label(self, text: str) -> str:
        """It starts with the variant and the seed, if the run is not the main one."""
        trial = "" if self.lock.trial == MAIN else str(self.lock.trial)
        return text if text.startswith(trial) else ": ".join(filter(None, [trial, text]))


# Which teachback this is.
def code_version() -> str:
    """Such as `0.1.0`, or `0.1.0+3f2a9c1` from git, or `0.1.0+3f2a9c1.edited`."""
    installed = distribution("teachback")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    commit = origin.get("vcs_info", {}).get("commit_id", "")[:7]
    if origin.get("dir_info", {}).get("editable"):
        with suppress(OSError, subprocess.CalledProcessError):
            commit = _git("rev-parse", "--short=7", "HEAD")
            commit += ".edited" if _git("status", "--porcelain", ".") else ""
    return "+".join(filter(None, [installed.version, commit]))


def _git(*arguments: str) -> str:
    command = ["git", "--no-optional-locks", *arguments]
    done = subprocess.run(command, cwd=_PACKAGE_FOLDER, capture_output=True, text=True, check=True)
    return done.stdout.strip()


def _read_run(about: Path) -> Run:
    found, times = _read(about, _ABOUT), about.with_name(_TIMES_FILE)
    if not (lock := about.with_name(layout.DVC_LOCK.name)).is_file():
        raise UserError(f"{lock} is missing; restore it from git, or remove {about.parent}")
    return Run(about.parent.name, found, Lock(lock), _read(times, _TIMES) if times.exists() else {})


def _read(path: Path, content: TypeAdapter[T]) -> T:
    try:
        return content.validate_json(path.read_bytes())
    except ValidationError:
        raise UserError(
            f"{path} is damaged, or from a later teachback; restore it from git, or upgrade"
        ) from None


def _write_run(run: Run) -> None:
    with in_turn("history"), replacing(layout.HISTORY / run.id) as folder:
        run.lock.write(folder / layout.DVC_LOCK)
        write_if_changed(folder / PARAMS, as_yaml(run.lock.params))
        _write_about(run.about, folder)
        if run.times:
            (folder / _TIMES_FILE).write_bytes(_TIMES.dump_json(dict(run.times), indent=1) + b"\n")


def _write_about(about: About, folder: Path) -> None:
    write_if_changed(folder / ABOUT, about.model_dump_json(indent=1) + "\n")
