"""teachback submit"""

from teachback.cli.console import Console
from teachback.cli.running.run import run_stages
from teachback.cli.trials import open_one_trial
from teachback.errors import UserError, needing_extra
from teachback.kubeflow.remote.progress import Progress
from teachback.kubeflow.remote.results import Results
from teachback.kubeflow.remote.store import workspace_remote
from teachback.kubeflow.tasks.check_task import new_name
from teachback.pipeline.fingerprint import CodeHashes
from teachback.pipeline.workspace.files import write_generated_files


def submit(
    host: str | None,
    namespace: str | None,
    token: str | None,
    label: str | None,
    follow: bool,
    check: bool,
    schedule: str | None,
    variant: str,
    seed: int | None,
) -> int:
    with needing_extra("kubeflow"):
        from teachback.kubeflow.client import following, sharing
        from teachback.kubeflow.client.checking import check_cluster
        from teachback.kubeflow.client.submitting import SUCCEEDED, Kubeflow, parse_cron
        from teachback.kubeflow.compile.launching import remote_for_pods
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
    run_stages(config, graph, sharing.stages_to_run_here(graph, is_scheduled=bool(cron)))
    sharing.push_results(graph, remote, project, console)
    found = set() if cron else sharing.stages_on_remote(graph, remote)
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
        progress = Progress(remote, project, name)
        state = following.follow(kubeflow, run_id, progress, len(graph.stages), console)
        if state != SUCCEEDED:
            raise UserError(f"the run ended as {state}; submit it again to go on from there")
    return 0
