"""The last task: joins the stages' entries into one lock, for `teachback pull` and for MLflow."""

from datetime import UTC, datetime

from teachback.errors import UserError
from teachback.events import Events
from teachback.history.archive import Archive
from teachback.history.report_page import named_page
from teachback.kubeflow.messages import Handover
from teachback.kubeflow.remote.progress import PodProgress
from teachback.kubeflow.remote.results import ClusterRun, Results
from teachback.kubeflow.tasks import workspace
from teachback.kubeflow.tasks.executor import Executor
from teachback.kubeflow.tasks.tracking import publish_in_mlflow
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.graph import CHECK, PUBLISH


def publish_task(executor: Executor, events: Events) -> None:
    given = Handover.join(executor.inputs)
    briefing, ancestors = given.briefing, given.entries
    if missing := [name for name in briefing.jobs if name not in ancestors]:
        raise UserError(f"publish needs every stage, and {missing[0]} does not come before it")
    entries = {CHECK: briefing.check} | {name: ancestors[name] for name in briefing.jobs}
    remote = workspace.open_remote(briefing.remote, briefing.launch)
    results = Results(remote, briefing.launch.project)
    progress = PodProgress(remote, briefing.launch.project, briefing.name)
    with progress.of(PUBLISH), workspace.pod_workspace(briefing.params):
        for run_id in results.stored_runs():  # a run's label, and the first champion, need them
            results.pull_run(run_id)
        archive = Archive(Lock.of(entries), remote.objects)
        archive.store_current(briefing.label.strip())
        results.push_run(run := archive.find())
        result = ClusterRun(
            name=briefing.name,
            date=datetime.now(UTC),
            run=run.id,
            label=run.about.label,
            submitted_params=briefing.launch.params,
            params=briefing.params,
            lock=entries,
            pins=briefing.pins,
        )
        results.store(result)
        publish_in_mlflow(archive, briefing, remote, events)
        executor.write(
            named_page(run, remote.objects) or "", {"name": briefing.name, "run": run.id}
        )
    events.note(f"this is run {run.id}; `teachback pull {briefing.name}` fetches it")
