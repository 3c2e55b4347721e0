"""Runs one stage from the job that `check` wrote down, and writes its record."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from teachback.errors import UserError, exhaustion_explained
from teachback.events import Advance, Events, Transcript
from teachback.files import remove, write_if_changed
from teachback.pipeline import layout
from teachback.pipeline.execution.saved_work import SavedWork
from teachback.pipeline.workspace.kept import PlannedJobs
from teachback.pipeline.workspace.machine import read_machine, workspace_lock
from teachback.pipeline.workspace.pins import pin_downloads
from teachback.stages.job import Context
from teachback.stages.record import JobSpec, Record


def read_job_spec(name: str) -> JobSpec:
    try:
        return JobSpec.model_validate(json.loads(layout.JOBS.read_bytes())[name])
    except (FileNotFoundError, KeyError):
        raise UserError(f"the stage {name} has no job here; run `teachback plan` first") from None


def run_stage(name: str, events: Events) -> None:
    spec, machine = read_job_spec(name), read_machine()
    job, is_kept = spec.job, PlannedJobs().is_kept(name)
    transcript, scratch = StageEvents(name, events), layout.SCRATCH / name
    outputs = [output for output in job.outputs if output not in job.frozen_outputs]

    with workspace_lock(shared=True), exhaustion_explained():
        saved = SavedWork(spec, machine.trial)
        saved.claim()
        context = Context(
            transcript,
            scratch,
            saved.folder,
            machine.runtime,
            machine.origins,
            machine.locked,
            is_kept,
            layout.REPLIES,
        )
        remove(*outputs, layout.record_file(name), scratch)
        for folder in [scratch, *(output.parent for output in job.outputs)]:
            folder.mkdir(parents=True, exist_ok=True)
        try:
            facts = job.run(context).model_dump(mode="json")
        except BaseException:
            remove(*outputs)
            raise
        finally:
            remove(scratch, transcript.file)
        record = Record(**spec.model_dump(), notes=transcript.messages, facts=facts)
        write_if_changed(layout.record_file(name), record.model_dump_json(indent=1) + "\n")
        pin_downloads(record, machine.origins)
        saved.discard()


class StageEvents(Transcript):
    """How much of its work a running stage has done, as it tells the process that started it."""

    def __init__(self, stage: str, listener: Events) -> None:
        super().__init__(listener)
        self.file = _file(stage)

    @contextmanager
    def progress(self, total: int, unit: str) -> Iterator[Advance]:
        done = 0

        def advance(amount: int) -> None:
            nonlocal done
            show(amount)
            if total and 100 * (done + amount) // total > 100 * done // total:
                self.file.write_text(str((done + amount) / total), encoding="utf-8")
            done += amount

        with super().progress(total, unit) as show:
            yield advance


def share_done(stage: str) -> float:
    with suppress(OSError, ValueError):  # it has said nothing yet, or is saying it now
        return min(1, float(_file(stage).read_bytes()))
    return 0


def _file(stage: str) -> Path:
    return layout.SCRATCH / f"{stage}.done"
