"""The tasks that join the runs of a graph too large for one, so that no laptop has to."""

from teachback.config.params import load_config
from teachback.errors import needing_extra
from teachback.events import Events
from teachback.kubeflow.messages import HAND_OVER, Baton, Handover
from teachback.kubeflow.remote.progress import PodProgress
from teachback.kubeflow.remote.results import Results
from teachback.kubeflow.tasks import workspace
from teachback.kubeflow.tasks.executor import Executor
from teachback.pipeline.recipe.recipe import build_graph


def hand_over_task(executor: Executor, events: Events) -> None:
    given, run = Handover.join(executor.inputs), executor.parameters["run"]
    briefing, launch = given.briefing, given.briefing.launch
    remote = workspace.open_remote(briefing.remote, launch)
    progress = PodProgress(remote, launch.project, briefing.name)
    if progress.run_after(run):  # this is a retry
        return
    with progress.failure_of(HAND_OVER), workspace.pod_workspace(briefing.params):
        from teachback.kubeflow.client.kfp_api import Kubeflow
        from teachback.kubeflow.compile.pipeline import compile_next

        progress.leave_handover(run, given.model_dump_json())
        baton = Baton(
            project=launch.project,
            remote=briefing.remote,
            remote_options=workspace.options_for(briefing.remote, launch),
            name=briefing.name,
            previous=run,
        )
        config, kubeflow = load_config(trial=launch.trial), Kubeflow.from_pod()
        graph, done = build_graph(config), set(given.entries)
        spec = compile_next(config, graph, kubeflow.version(events), launch, done, baton)
        title = f"{launch.project} {briefing.name}, from stage {len(done) + 1}"
        experiment, account = kubeflow.experiment_of(run), config.cluster.service_account
        started = kubeflow.start(spec.as_yaml(), experiment, title, account, {})
        progress.link_runs(run, started)
        Results(remote, launch.project).add_alias(started, briefing.name)
    events.note(f"{len(done)} of {len(graph.stages)} stages are done; the next run is {started}")


def take_over_task(executor: Executor) -> None:
    baton = Baton.from_argument(executor.parameters["baton"])
    progress = PodProgress(workspace.open_remote(baton.remote, baton), baton.project, baton.name)
    executor.write(progress.handover_of(baton.previous), {"name": baton.name})


def require_relay(run: str) -> None:
    """So that a pod that could not start the next run says so now, and not in some days."""
    with needing_extra("kubeflow"):
        from teachback.kubeflow.client.kfp_api import Kubeflow

    Kubeflow.from_pod().experiment_of(run)
