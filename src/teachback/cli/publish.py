"""teachback publish"""

import os

from teachback.cli.console import Console
from teachback.config.loading import load_config
from teachback.config.tracking import Tracking
from teachback.errors import UserError
from teachback.history.archive import Archive
from teachback.history.promotions import latest_promotions
from teachback.history.secrets import without_secrets
from teachback.pipeline import layout
from teachback.pipeline.fingerprint import short_hash
from teachback.pipeline.graph import PUBLISH
from teachback.tracking import local_store

LABEL_VARIABLE = "TEACHBACK_LABEL"


def publish(label: str | None) -> None:
    name, archive = load_config().tracking.project_name, Archive()
    archive.store_current(label)
    if not archive.stored:
        raise UserError("there is nothing to publish yet; start with `teachback run`")
    print(_publish(name, archive, Console()))


def publish_after_run(tracking: Tracking) -> None:
    """The pipeline's last stage. The run is safe in history/, whatever becomes of MLflow."""
    console, archive, name = Console(PUBLISH), Archive(), tracking.project_name
    archive.store_current(os.environ.get(LABEL_VARIABLE, "").strip())
    run = archive.find()
    console.note(f"this is run {run.id}, {run.about.label}")
    last = layout.PUBLISHED.read_text() if layout.PUBLISHED.exists() else None
    if not tracking.enabled or (local_store.last_change() and last == _state(name, archive)):
        return
    try:
        console.note(_publish(name, archive, console))
    except UserError as error:
        console.warn(f"{error}. Nothing is lost; `teachback publish` catches up later")


def _publish(name: str, archive: Archive, console: Console) -> str:
    from teachback.tracking import publishing
    from teachback.tracking.project import open_project

    with open_project(name) as project:
        done = publishing.publish(project, archive, console)
    layout.write_if_changed(layout.PUBLISHED, _state(name, archive) if done.is_whole else "")
    where = layout.MLFLOW_DATABASE if local_store.is_local() else without_secrets(project.uri)
    return f"{done} in {where}"


def _state(name: str, archive: Archive) -> str:
    """While this stays the same there is nothing to publish, and no need to import MLflow."""
    runs = [(run.id, run.about.label) for run in [archive.current, *archive.stored] if run]
    places = [place.url for place in archive.objects.places]
    return short_hash([name, local_store.last_change(), runs, places, str(latest_promotions())])
