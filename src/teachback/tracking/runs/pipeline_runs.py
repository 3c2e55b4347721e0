"""An MLflow run for each run of the pipeline: its settings, sources, lock and report."""

import re
import socket
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from mlflow.entities import Run as MlflowRun
from mlflow.entities import RunInfo

from teachback.config.secrets import without_secrets
from teachback.files import write_if_changed
from teachback.history.archive import RUN_FILES
from teachback.history.report_page import named_page, stored_page
from teachback.history.run import Run
from teachback.pipeline import layout
from teachback.pipeline.dvc.objects import Objects
from teachback.tracking import tags
from teachback.tracking.project import Project, every_page
from teachback.tracking.runs.entries import as_dataset, milliseconds, set_params, set_tags
from teachback.tracking.user_edits import unless_edited

_UNFINISHED = re.compile(r"^[\d :-]+ unfinished$")


def log_pipeline_run(
    project: Project, run: Run, objects: Objects, known: MlflowRun | None
) -> RunInfo:
    client = project.client
    if not known and (begun := _unclaimed(project, run.jobs_md5)):
        known = client.get_run(begun[0])
    start = milliseconds(min([run.about.date, *(each.start for each in run.times.values())]))
    found_by = {tags.KIND: tags.PIPELINE, tags.JOBS: run.jobs_md5, tags.RUN: run.id}
    own = known or client.create_run(project.experiment("runs"), start, found_by, run.title)
    held, run_id = own.data.tags, own.info.run_id
    earlier = [run.title, held.get(tags.LABEL, ""), *_UNFINISHED.findall(own.info.run_name)]
    own_tags = {
        **found_by,
        tags.VERSION: run.about.teachback,
        **unless_edited(held, {tags.NAME: run.title, tags.LABEL: run.title}, earlier),
    }
    set_tags(client, run_id, own_tags)
    set_params(client, own, run.settings)
    raw = [
        each
        for step in run.steps.values()
        for each in step.products
        if each.path.is_relative_to(layout.RAW)
    ]
    client.log_inputs(run_id, [as_dataset(each, "input") for each in raw])

    with TemporaryDirectory() as folder:
        for name in RUN_FILES:
            text = (layout.HISTORY / run.id / name).read_text(encoding="utf-8")
            Path(folder, name).write_text(without_secrets(text), encoding="utf-8")
        for each in run.steps["report"].products if "report" in run.steps else ():
            if each.path != layout.CURVES and each != stored_page(run) and objects.has(each.md5):
                objects.copy(each.md5, Path(folder, each.path))
        if page := named_page(run, objects):
            write_if_changed(Path(folder, layout.PAGE), page)
        client.log_artifacts(run_id, folder)
    return own.info


def open_pipeline_run(project: Project, jobs_md5: str) -> str:
    """For a run that has no id yet. Stages that start together end up with the same one."""
    if found := _unclaimed(project, jobs_md5):
        return found[0]
    own_tags = {tags.KIND: tags.PIPELINE, tags.JOBS: jobs_md5}
    name = f"{datetime.now():%Y-%m-%d %H:%M} unfinished"
    own = project.client.create_run(project.experiment("runs"), None, own_tags, name).info.run_id
    if (first := _unclaimed(project, jobs_md5)[0]) != own:
        project.client.delete_run(own)
    return first


# Ends the runs whose process was killed before it could say so.
def process_tag(pid: int | None = None) -> str:
    """With its start time, because a process id is used again."""
    process = psutil.Process(pid)
    return f"{socket.gethostname()} {process.pid} {process.create_time():.0f}"


def end_abandoned_runs(project: Project, restarting: str | None = None) -> None:
    """Another machine's run is known to be dead only when its job, `restarting`, starts again."""
    running = "attributes.status = 'RUNNING'"
    for run in every_page(project.client.search_runs, [project.experiment("runs")], running):
        if process := run.data.tags.get(tags.PROCESS):
            is_restarted = restarting and run.data.tags.get(tags.FINGERPRINT) == restarting
            if _is_dead(process) if _is_here(process) else is_restarted:
                project.client.set_terminated(run.info.run_id, "KILLED")


def _is_here(process: str) -> bool:
    return process.split()[0] == socket.gethostname()


def _is_dead(process: str) -> bool:
    try:
        pid = int(process.split()[1])
        return process_tag(pid) != process or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _unclaimed(project: Project, jobs_md5: str) -> list[str]:
    """Those that training began and `publish` has not matched with a run, oldest first."""
    return [
        run.info.run_id
        for run in reversed(project.runs("runs", {tags.JOBS: jobs_md5}))
        if tags.RUN not in run.data.tags and run.info.lifecycle_stage == "active"
    ]
