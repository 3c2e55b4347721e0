"""teachback submit and pull: a run on Kubeflow, and its results."""

from typing import Annotated

from cyclopts import Parameter

from teachback.cli.console import Console
from teachback.cli.flags import Label, Seed, Variant
from teachback.cli.results.publish import publish_after_run
from teachback.cli.running.run import run_stages
from teachback.cli.trials import open_one_trial
from teachback.config.params import load_config
from teachback.config.trials import BASE
from teachback.errors import UserError, needing_extra
from teachback.evaluation.tables import aligned
from teachback.kubeflow.client.pull import pull_result
from teachback.kubeflow.remote.progress import PodProgress
from teachback.kubeflow.remote.results import Results
from teachback.kubeflow.remote.store import workspace_remote
from teachback.kubeflow.tasks.check_task import new_name
from teachback.pipeline import layout
from teachback.pipeline.fingerprint import CodeHashes
from teachback.pipeline.workspace.files import write_generated_files


def submit(
    *,
    host: str | None = None,
    namespace: str | None = None,
    token: str | None = None,
    label: Label = None,
    follow: bool = False,
    check: bool = False,
    schedule: str | None = None,
    variant: Variant = BASE,
    seed: Seed = None,
) -> int:
    """Push this workspace's sources and results, and run it on Kubeflow.

    Args:
        host: the URL of KFP (default: cluster.host)
        namespace: (default: cluster.namespace)
        token: (default: $TEACHBACK_KFP_TOKEN, which is safer)
        follow: wait for the run to end
        check: only try the image, Secrets, remote, MLflow and GPUs from inside pods
        schedule: run it at these times, in crontab's five fields, on what its URLs then hold
    """
    with needing_extra("kubeflow"):
        from teachback.kubeflow.client import push, run_status
        from teachback.kubeflow.client.cluster_check import check_cluster
        from teachback.kubeflow.client.kfp_api import SUCCEEDED, Kubeflow, parse_cron
        from teachback.kubeflow.compile.launch import remote_for_pods
        from teachback.kubeflow.compile.pipeline import compile_workspace

    if schedule is not None and (follow or check):
        raise UserError("--schedule starts no run now, so it goes without --follow and --check")
    cron = None if schedule is None else parse_cron(schedule)
    config, graph = open_one_trial(variant, seed, console := Console())
    cluster, project = config.cluster, config.tracking.project_name
    if not (host := host or cluster.host):
        raise UserError("say where KFP is, with --host or cluster.host")
    remote_for_pods()  # which refuses any that they cannot use
    remote, name = workspace_remote(), new_name()
    kubeflow = Kubeflow(host, namespace or cluster.namespace, token)
    if check:
        check_cluster(kubeflow, config, graph, remote, name, console)
        return 0
    version = kubeflow.version(console)
    experiment = kubeflow.experiment(project)  # before any slow work, in case it is refused

    write_generated_files(graph)
    run_stages(config, graph, push.stages_to_run_here(graph, is_scheduled=bool(cron)))
    push.push_results(graph, remote, project, console)
    found = set() if cron else push.stages_on_remote(graph, remote)
    compiled = compile_workspace(config, graph, version, console, found, is_scheduled=bool(cron))
    console.note(f"The pipeline has {compiled}.")
    spec, account = compiled.spec.as_yaml(), cluster.service_account
    parameters = {"label": label or "", "code": CodeHashes().of_package()}
    if cron:
        title = " ".join([project, *graph.trial.flags])
        link = kubeflow.schedule(cron, spec, experiment, title, account, parameters)
        print(f"Scheduled {link}\n`teachback pull` lists its runs once they have ended.")
        return 0

    parameters["name"] = name
    run_id = kubeflow.start(spec, experiment, f"{project} {name}", account, parameters)
    print(f"Started {kubeflow.link(run_id)}\nWhen it has ended: teachback pull {name}", flush=True)
    Results(remote, project).add_alias(run_id, name)
    if follow:
        progress = PodProgress(remote, project, name)
        state = run_status.follow(kubeflow, run_id, progress, len(graph.stages), console)
        if state != SUCCEEDED:
            raise UserError(f"the run ended as {state}; submit it again to go on from there")
    return 0


def pull(name: Annotated[str | None, Parameter("RUN")] = None, /, *, force: bool = False) -> None:
    """Bring a Kubeflow run's parameters, lock and outputs here; or list the runs.

    Args:
        name: its name, or KFP's id for it
        force: even over local edits
    """
    results = Results(remote := workspace_remote(), load_config().tracking.project_name)
    if not name:
        rows = [
            [x.name, f"{x.date.astimezone():%Y-%m-%d %H:%M}", x.run, x.label]
            for x in results.every()
        ]
        print(aligned([["name", "ended", "run", "label"], *rows], left=4))
        return
    pull_result(results.find(name), results, remote, force)
    publish_after_run(load_config().tracking)
    print("\n" + layout.SUMMARY.read_text(encoding="utf-8"), end="")
