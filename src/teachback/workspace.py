"""The Python API for a workspace. It returns what the commands print, as plain data."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import chdir
from dataclasses import asdict
from pathlib import Path
from typing import Any

from teachback.config.outside import REGISTRY
from teachback.config.params import PARAMS
from teachback.errors import UserError
from teachback.history.ancestry import describe_run, trace
from teachback.history.archive import CURRENT, Archive
from teachback.history.subjects import Subject, find_subject
from teachback.pipeline.workspace.dropped import DroppedLine, list_dropped
from teachback.stages.evaluate.report import Reported
from teachback.stages.record import results

Rows = list[dict[str, Any]]
_ERROR = "error: "


class Workspace:
    """A folder that `teachback init` made.

    A method works in that folder while it lasts, so call one from a single thread.
    `run` names a run by its id, by its label, or as `current` or `previous`.
    """

    def __init__(self, folder: str | os.PathLike[str] = ".") -> None:
        self.folder = Path(folder).expanduser().resolve()
        if not (self.folder / PARAMS).is_file():
            raise UserError(
                f"{self.folder} has no {PARAMS}; make a workspace with `teachback init`"
            )

    def __repr__(self) -> str:
        return f"Workspace({str(self.folder)!r})"

    def run(
        self,
        *,
        label: str | None = None,
        variant: str | None = None,
        seed: int | None = None,
        until: str | Sequence[str] = (),
    ) -> None:
        """`teachback run`, in a process of its own, so that this one holds no GPU afterwards."""
        stages = [until] if isinstance(until, str) else until
        given = [("label", label), ("variant", variant), ("seed", seed)]
        given += [("until", stage) for stage in stages]
        flags = [f"--{flag}={value}" for flag, value in given if value is not None]
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "teachback", "run", *flags],
            cwd=self.folder,
            env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,  # a notebook shows only what Python itself prints
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            process_group=0,  # so that Ctrl-C reaches it once, from here
        ) as process:
            try:
                error = _relay(process)
            except BaseException:
                os.killpg(process.pid, signal.SIGINT)
                _relay(process)  # while training saves its state
                raise
        if process.returncode:
            raise UserError(error or f"the run ended with status {process.returncode}")

    def runs(self) -> Rows:
        """Oldest first."""
        with chdir(self.folder):
            archive = Archive()
            return [describe_run(x) | {"is_current": x is archive.current} for x in archive.runs]

    def scores(self, run: str = CURRENT) -> Rows:
        """A row for each set, system and direction, with the keys of reports/scores.json."""
        with chdir(self.folder):
            archive = Archive()
            return [
                {"set": x.set_name, "system": x.system, "direction": x.direction, **x.scores}
                for x in archive.find(run).scores(archive.objects)
            ]

    def group_scores(self, run: str = CURRENT) -> Rows:
        """The report's scores for each source, and for each value of the columns in scoring.by."""
        with chdir(self.folder):
            archive = Archive()
            reports = results(archive.find(run).records(archive.objects).values(), Reported)
            return [each.model_dump() for _, report in reports for each in report.groups]

    def lineage(self, name: str, run: str | None = None) -> dict[str, Any]:
        """What went into a system (final/en-ha), a score (test/final/en-ha), a stage or a hash."""
        with chdir(self.folder):
            archive = Archive()
            return trace(subject_named(name, run, archive), archive).as_json()

    def dropped(self, *, source: str = "", reason: str = "") -> Rows:
        """Each line that is dropped, where its source and its reason have these words in them."""
        found: list[DroppedLine] = []
        with chdir(self.folder):
            # Further processes would each run the caller's script again.
            list_dropped(source, reason, found.append, cores=1)
        return list(map(asdict, found))


def subject_named(name: str, run: str | None, archive: Archive) -> Subject:
    """In the history, or by its URI in MLflow's registry."""
    if not name.startswith(REGISTRY):
        return find_subject(name, archive, run)
    if run:
        raise UserError("a model version belongs to one run; leave --run out")
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    from teachback.tracking import tags
    from teachback.tracking.registry.models import find_version

    version = find_version(name)
    return find_subject(version.tags[tags.STAGE], archive, version.tags[tags.RUN])


def _relay(process: "subprocess.Popen[str]") -> str:
    """Prints its output until it ends, and returns its errors, each with its indented lines."""
    errors, is_error = [], False
    for line in process.stdout or ():
        print(line, end="", flush=True)
        is_error = line.startswith(_ERROR) or (is_error and line.startswith(" "))
        if is_error:
            errors.append(line.removeprefix(_ERROR))
    return "".join(errors).strip()
