"""What pods write to MLflow. As on a laptop, no trouble there fails a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from teachback.errors import UserError
from teachback.events import Events
from teachback.history.archive import Archive
from teachback.kubeflow.messages import Briefing
from teachback.kubeflow.remote.lease import lease
from teachback.kubeflow.remote.store import Remote
from teachback.pipeline.dvc.lock import Lock

if TYPE_CHECKING:
    from teachback.tracking.publisher import Publisher


def register_in_mlflow(
    stage: str, lock: Lock, briefing: Briefing, remote: Remote, events: Events
) -> str | None:
    """Returns the version's URI."""
    if briefing.machine.tracking.enabled:
        with (
            _forgiven(events),
            _publisher(Archive(lock, remote.objects), briefing, remote, events) as publisher,
        ):
            return publisher.register_early(stage)
    return None


def publish_in_mlflow(archive: Archive, briefing: Briefing, remote: Remote, events: Events) -> None:
    if briefing.machine.tracking.enabled:
        with _forgiven(events), _publisher(archive, briefing, remote, events) as publisher:
            events.note(str(publisher.publish()))


@contextmanager
def _publisher(
    archive: Archive, briefing: Briefing, remote: Remote, events: Events
) -> Iterator["Publisher"]:
    from teachback.tracking.project import open_project  # slow, and most tasks need none of it
    from teachback.tracking.publisher import Publisher
    from teachback.tracking.pyfunc import Storage

    name = briefing.launch.project
    with open_project(name) as project, lease(remote, f"teachback/leases/{name}"):
        yield Publisher(project, archive, events, Storage.of([], [remote.store]))


@contextmanager
def _forgiven(events: Events) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        events.warn(f"{error}. Nothing is lost; `teachback pull` catches up later")
