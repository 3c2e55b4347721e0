"""Finds what a user means: a score, a system, a stage, an output's path, or a hash."""

import os
import re
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from teachback.corpus.scored_sets import DEV
from teachback.errors import UserError
from teachback.history.archive import CURRENT, Archive
from teachback.history.run import Artifact, Run, Step
from teachback.pipeline import layout
from teachback.pipeline.dvc.objects import Objects, is_folder
from teachback.stages.evaluate.supplied import EvaluateSupplied
from teachback.stages.job import paths_in

_HASH = re.compile(r"[0-9a-f]{6,32}(\.dir)?")
_SCORE = re.compile(r"(?P<set>[^/]+)/(?P<system>[^/]+)/(?P<direction>\w+-\w+)")
_SYSTEM = re.compile(r"(?P<system>[^/]+)/(?P<direction>\w+-\w+)")


@dataclass(frozen=True)
class Subject:
    run: Run
    steps: list[Step]  # those that made it
    artifacts: list[Artifact]
    scores: dict[str, Any] | None = None

    def copy_to(self, folder: Path, objects: Objects) -> None:
        """One folder's files go straight in."""
        paths = [each.path for each in self.artifacts]
        is_one_file = len(paths) == 1 and not is_folder(self.artifacts[0].md5)
        root = paths[0].parent if is_one_file else Path(os.path.commonpath(paths))
        for each in self.artifacts:
            objects.copy(each.md5, folder / each.path.relative_to(root))


def find_subject(name: str, archive: Archive, run_name: str | None = None) -> Subject:
    """A hash is looked for in every run, and anything else in the current one."""
    run = archive.find(run_name or CURRENT)
    if _HASH.fullmatch(name):
        return _by_hash(name, [run] if run_name else archive.runs, archive.objects)
    found = _by_stage(name, run) or _by_path(name, run) or _by_system(name, run, archive.objects)
    if found:
        return found
    paths = [each.path.as_posix() for step in run.steps.values() for each in step.products]
    close = get_close_matches(name, [*run.steps, *paths], n=1)
    raise UserError(
        f"run {run.id} has no {name!r}; "
        + (f"did you mean {close[0]}? " if close else "")
        + "give a stage, a path under outputs/, a hash, SYSTEM/DIRECTION or SET/SYSTEM/DIRECTION"
    )


def _of(run: Run, artifacts: list[Artifact]) -> Subject | None:
    steps = list(dict.fromkeys(map(run.producer, artifacts)))
    return Subject(run, steps, artifacts) if artifacts else None


def _by_stage(name: str, run: Run) -> Subject | None:
    """A sharded stage's name stands for all its shards, and a training stage's for its model."""
    steps = [x for x in run.steps.values() if re.fullmatch(rf"{re.escape(name)}(-\d+)?", x.stage)]
    outputs = [each for step in steps for each in step.products or step.outputs]
    return _of(run, [each for each in outputs if not each.path.is_relative_to(layout.CHECKPOINTS)])


def _by_path(name: str, run: Run) -> Subject | None:
    path = Path(os.path.relpath(name)) if name else Path()
    outputs = [each for step in run.steps.values() for each in step.outputs if path.parts]
    return _of(
        run, [x for x in outputs if x.path.is_relative_to(path) or path.is_relative_to(x.path)]
    )


def _by_system(name: str, run: Run, objects: Objects) -> Subject | None:
    match = _SCORE.fullmatch(name) or _SYSTEM.fullmatch(name)
    if not match or not (evaluation := run.evaluations(objects).get(match["system"])):
        return None
    step, job = evaluation
    if not (direction := next((x for x in job.systems if str(x) == match["direction"]), None)):
        return None
    if match.re is _SYSTEM:
        return _of(run, [each for each in step.inputs if each.path == job.systems[direction]])
    if not (cell := run.scores(objects).of(match["set"], match["system"], direction)):
        return None
    # The stage scored every direction, and this score comes from one.
    used = [job.systems[direction], (job.dev if match["set"] == DEV else job.tests)[direction]]
    for file in job.files if isinstance(job, EvaluateSupplied) else ():
        if (file.set_name, file.direction) == (match["set"], direction):
            used += paths_in(file)
    narrowed = replace(step, inputs=tuple(x for x in step.inputs if x.path in used))
    return Subject(run, [narrowed], step.products, cell)


def _by_hash(start: str, runs: list[Run], objects: Objects) -> Subject:
    """The first stage to write it: a selection only copies. It may be a checkpoint's hash."""
    found: dict[str, tuple[Run, Step, Artifact]] = {}
    for run in runs:
        for step in run.steps.values():
            for each in step.outputs:
                if each.md5.startswith(start):
                    found.setdefault(each.md5, (run, step, each))
    for run in [] if found else runs:
        for step in run.steps.values():
            folder = step.output_under(layout.CHECKPOINTS) or step.output_under(layout.RAW)
            if folder and objects.has(folder.md5):
                for file, md5 in objects.files(folder.md5).items():
                    if md5.startswith(start):
                        found.setdefault(md5, (run, step, Artifact(folder.path / file, md5)))
    if len(found) != 1:
        fault = "starts several hashes; give more of it" if found else "is the hash of no output"
        raise UserError(f"{start} {fault}")
    ((run, step, artifact),) = found.values()
    return Subject(run, [step], [artifact])
