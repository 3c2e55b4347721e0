"""teachback publish"""

import os
from contextlib import chdir

from teachback.cli.console import Console
from teachback.cli.flags import Label
from teachback.config.params import load_config
from teachback.config.secrets import without_secrets
from teachback.config.tracking import LABEL_VARIABLE, Tracking
from teachback.errors import UserError
from teachback.history.archive import Archive
from teachback.history.report_page import write_page
from teachback.history.retention import retain_outputs
from teachback.pipeline import layout
from teachback.pipeline.graph import PUBLISH
from teachback.pipeline.workspace.machine import experiment_name, workspace_of_experiment
from teachback.tracking import local_store
from teachback.tracking.up_to_date import mark_up_to_date


def publish(*, label: Label = None) -> None:
    """Bring MLflow up to date with every run in history/."""
    tracking, archive = load_config().tracking, Archive()
    archive.store_current(label)
    retain_outputs(archive)
    if not archive.runs:
        raise UserError("there is nothing to publish yet; start with `teachback run`")
    write_page(archive)
    if tracking.enabled:
        print(_publish(tracking.project_name, archive, Console()))
    else:
        print("history/ is up to date. Nothing went to MLflow, because tracking.enabled is false.")


def publish_after_run(tracking: Tracking) -> None:
    """The pipeline's last stage. The run is safe in history/, whatever becomes of MLflow."""
    console, archive = Console(PUBLISH), Archive()
    workspace = workspace_of_experiment()
    label = os.environ.get(LABEL_VARIABLE, "").strip()
    archive.store_current(label or (experiment_name() if workspace else ""))
    if (run := archive.find()) in archive.stored:
        console.note(f"this is run {run.id}, {run.about.label}")
    write_page(archive)
    with chdir(workspace or "."):
        if workspace:
            (archive := Archive()).store(run)
        _publish_or_warn(tracking, archive, console)


def _publish_or_warn(tracking: Tracking, archive: Archive, console: Console) -> None:
    retain_outputs(archive)
    if not tracking.enabled:
        return
    try:
        console.note(_publish(tracking.project_name, archive, console))
    except UserError as error:
        console.warn(f"{error}. Nothing is lost; `teachback publish` catches up later")


def _publish(name: str, archive: Archive, console: Console) -> str:
    from teachback.tracking import publisher
    from teachback.tracking.project import open_project

    with open_project(name) as project:
        done = publisher.publish(project, archive, console)
    if done.is_whole:
        mark_up_to_date(name)
    where = layout.MLFLOW_DATABASE if local_store.is_local() else without_secrets(project.uri)
    return f"{done} in {where}"
