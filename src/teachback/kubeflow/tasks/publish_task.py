"""The last task: joins the stages' entries into one lock, for `teachback pull` and for MLflow."""

import json
from datetime import UTC, datetime

from teachback.events import Events
from teachback.history.archive import Archive
from teachback.kubeflow.messages import Briefing, Outlet
from teachback.kubeflow.remote.results import Result, Results
from teachback.kubeflow.tasks import workspace
from teachback.kubeflow.tasks.tracking import publish_in_mlflow
from teachback.pipeline.dvc.lock import Entry, Lock
from teachback.pipeline.graph import CHECK


def publish_task(
    briefing: Briefing, ancestors: dict[str, Entry], outlet: Outlet, events: Events
) -> None:
    entries = {CHECK: briefing.check} | {name: ancestors[name] for name in briefing.jobs}
    remote = workspace.open_remote(briefing.remote, briefing.launch)
    results = Results(remote, briefing.launch.project)
    with workspace.pod_workspace(briefing.params):
        for run_id in results.stored_runs():  # a run's label, and the first champion, need them
            results.pull_run(run_id)
        archive = Archive(Lock.of(entries), remote.objects)
        archive.store_current(briefing.label.strip())
        results.push_run(run := archive.find())
        result = Result(
            name=briefing.name,
            date=datetime.now(UTC),
            run=run.id,
            label=run.about.label,
            submitted_params=briefing.launch.params,
            params=briefing.params,
            lock=entries,
        )
        results.store(result)
        publish_in_mlflow(archive, briefing, remote, events)
    outlet.write(json.dumps(entries), {"name": briefing.name, "run": run.id})
    events.note(f"this is run {run.id}; `teachback pull {briefing.name}` fetches it")
