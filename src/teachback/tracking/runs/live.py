"""Shows a training stage in MLflow while it runs. `publish` adds what DVC alone knows."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Thread

from mlflow.entities import Metric

from teachback.errors import Stopped
from teachback.events import Events, Transcript
from teachback.files import file_digest
from teachback.history.run import job_settings
from teachback.pipeline import layout
from teachback.stages.record import JobSpec
from teachback.tracking import tags
from teachback.tracking.project import Project, TrackingError, failures_explained
from teachback.tracking.runs.entries import as_metrics, log_values
from teachback.tracking.runs.pipeline_runs import end_abandoned_runs, open_pipeline_run, process_tag

_SECONDS_TO_WAIT_AT_THE_END = 20
_CATCH_UP = "Training goes on; `teachback publish` catches up later"


@contextmanager
def tracked(project: str, spec: JobSpec, events: Events) -> Iterator[Events]:
    """MLflow is called from a thread, so that no trouble there can hold training up."""
    news: SimpleQueue[list[Metric] | str] = SimpleQueue()  # points, and at last a status
    sender = Thread(target=_Sender(project, spec, events).send_all, args=(news,), daemon=True)
    sender.start()
    status = "FAILED"
    try:
        yield _Measured(events, news.put)
        status = "FINISHED"
    except (Stopped, KeyboardInterrupt):
        status = "KILLED"
        raise
    finally:
        news.put(status)
        sender.join(_SECONDS_TO_WAIT_AT_THE_END)
        if sender.is_alive():
            events.warn("MLflow does not answer; `teachback publish` catches up later")


class _Measured(Transcript):
    def __init__(self, listener: Events, send: Callable[[list[Metric]], None]) -> None:
        super().__init__(listener)
        self._send = send

    def measure(self, update: int, values: Mapping[str, float]) -> None:
        super().measure(update, values)
        self._send(as_metrics(values, round(time.time() * 1000), update))


class _Sender:
    """What it could not send goes with the next point, so a server may come and go."""

    def __init__(self, project: str, spec: JobSpec, events: Events) -> None:
        self._name, self._spec, self._events = project, spec, events
        self._started: tuple[Project, str, str] | None = None  # with the parent's id, and ours
        self._unsent: list[Metric] = []
        self._has_warned = False

    def send_all(self, news: SimpleQueue[list[Metric] | str]) -> None:
        status = None
        self._attempt(status)
        while not status:
            for item in [news.get(), *(news.get() for _ in range(news.qsize()))]:
                if isinstance(item, str):
                    status = item
                else:
                    self._unsent += item
            if self._started or not status:  # `publish` makes a run that never started
                self._attempt(status)

    def _attempt(self, status: str | None) -> None:
        try:
            with failures_explained():
                self._send(status)
        except TrackingError as error:
            if not self._has_warned:
                self._events.warn(f"{error}. {_CATCH_UP}")
            self._has_warned = True

    def _send(self, status: str | None) -> None:
        project, parent, run = self._started = self._started or self._start()
        log_values(project.client, run, metrics=self._unsent)
        self._unsent = []
        if status == "FINISHED":
            record = file_digest(layout.record_file(self._spec.stage), "md5")
            project.client.set_tag(run, tags.RECORD, record)
        if status:
            project.client.set_terminated(run, status)
            project.client.set_terminated(parent, status)

    def _start(self) -> tuple[Project, str, str]:
        project, stage = Project(self._name), self._spec.stage
        fingerprint = json.loads(layout.FINGERPRINTS.read_bytes())[stage]
        end_abandoned_runs(project, restarting=fingerprint)
        # It runs while one of its trainings does: nothing says when DVC has been stopped.
        parent = open_pipeline_run(project, file_digest(layout.FINGERPRINTS, "md5"))
        project.client.set_tag(parent, tags.PROCESS, process_tag())
        project.client.update_run(parent, "RUNNING")
        own_tags = {
            tags.KIND: tags.STAGE_RUN,
            tags.STAGE: stage,
            tags.ROLE: self._spec.role.value,
            tags.FINGERPRINT: fingerprint,
            tags.PROCESS: process_tag(),
            tags.PARENT: parent,
        }
        run = project.client.create_run(project.experiment("runs"), None, own_tags, stage)
        log_values(project.client, run.info.run_id, job_settings(self._spec))
        return project, parent, run.info.run_id
