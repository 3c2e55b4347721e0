"""Runs one stage from the job that `check` wrote down, and writes its record."""

import json
import shutil
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from teachback.errors import UserError, exhaustion_explained
from teachback.events import Events, Transcript
from teachback.pipeline import layout
from teachback.pipeline.machine import read_machine, workspace_lock
from teachback.pipeline.saved_work import SavedWork
from teachback.stages.job import Context, Job
from teachback.stages.record import Order, Record


def read_order(name: str) -> Order:
    try:
        return Order.model_validate(json.loads(layout.JOBS.read_bytes())[name])
    except (FileNotFoundError, KeyError):
        raise UserError(f"the stage {name} has no job here; run `teachback plan` first") from None


def run_stage(name: str, events: Events) -> None:
    order, machine = read_order(name), read_machine()
    job = _job_type(order.kind).model_validate_json(json.dumps(order.job))
    transcript, scratch = Transcript(events), layout.SCRATCH / name
    outputs = [output for output in job.outputs if output not in job.frozen_outputs]

    with workspace_lock(shared=True), exhaustion_explained():
        saved = SavedWork(order, job, machine.trial)
        saved.claim()
        context = Context(
            transcript, scratch, saved.folder, machine.runtime, machine.origins, machine.locked
        )
        _remove([*outputs, layout.record_file(name), scratch])
        for folder in [scratch, *(output.parent for output in job.outputs)]:
            folder.mkdir(parents=True, exist_ok=True)
        try:
            facts = job.run(context)
        except BaseException:
            _remove(outputs)
            raise
        finally:
            _remove([scratch])
        record = Record(**dict(order), notes=transcript.messages, facts=facts)
        layout.write_if_changed(layout.record_file(name), record.model_dump_json(indent=1) + "\n")
        saved.discard()


def _job_type(kind: str) -> type[Job]:
    module = import_module(f"teachback.stages.{kind}")
    (job_type,) = (
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, Job)
        and value.__module__ == module.__name__
    )
    return job_type


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
