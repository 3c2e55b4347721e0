"""Runs the pipeline of `teachback submit --check`, and says what to mend."""

import time

from teachback.config.schema import Config
from teachback.errors import UserError
from teachback.events import Events
from teachback.kubeflow.client.kfp_api import FAILED, SUCCEEDED, Kubeflow, RunState
from teachback.kubeflow.client.run_status import looks
from teachback.kubeflow.compile.pipeline import compile_workspace
from teachback.kubeflow.compile.probe_pipeline import Planned, compile_probes
from teachback.kubeflow.remote.progress import PodProgress, State
from teachback.kubeflow.remote.store import Remote
from teachback.kubeflow.tasks import probes
from teachback.pipeline.graph import Graph

MOST_SECONDS = 600.0  # time to pull a large image, and for an autoscaler to add a node

# For a pod that could not say why it failed, since it does that through the remote.
_IF_FAILED = {
    probes.IMAGE: "check that cluster.image was built from this teachback, for a non-root user",
    probes.SECRETS: "check that each Secret in cluster.secrets is in the namespace of KFP's runs",
    probes.REMOTE: "check the Secret's AWS keys, and that pods can reach TEACHBACK_S3_ENDPOINT",
    probes.MLFLOW: "check MLFLOW_TRACKING_URI and MLflow's credentials in the Secret",
    probes.POD: "check that the image was built for CUDA, and the node's NVIDIA driver",
    probes.API: "check TEACHBACK_KFP_HOST in the Secret, and that pods get a token for KFP",
    probes.TRAINER: "check that Kubeflow Trainer is installed, and that runs may make TrainJobs",
}
_IF_WAITING = {
    probes.IMAGE: "check that the cluster can pull cluster.image, and has a node with room",
}
_NO_NODE = "check that a node has the CPUs, memory, GPUs and labels under cluster.pods"


def check_cluster(
    kubeflow: Kubeflow, config: Config, graph: Graph, remote: Remote, name: str, events: Events
) -> None:
    project, account = config.tracking.project_name, config.cluster.service_account
    version = kubeflow.version(events)
    is_chain = len(compile_workspace(config, graph, version, events).parts) > 1
    spec, planned = compile_probes(config, graph, name, is_chain)
    experiment, progress = kubeflow.experiment(project), PodProgress(remote, project, name)
    remote.write(marker := probes.marker_of(name), b"")
    try:
        run_id = kubeflow.start(spec.as_yaml(), experiment, f"{project} check {name}", account, {})
        events.note(f"Checking KFP {version}: {kubeflow.link(run_id)}")
        deadline = time.monotonic() + MOST_SECONDS
        for run, _ in looks(kubeflow, run_id, progress):
            if not run.has_ended and time.monotonic() > deadline:
                kubeflow.stop(run_id)
                break
    finally:
        remote.remove([marker])

    for node, each in planned.items():
        events.note(f"{each.title}: {_finding(run, node, each, progress)}")
        if each.component == probes.IMAGE and run.nodes.get(node) != SUCCEEDED:
            break  # the others waited for it
    if run.state != SUCCEEDED:
        raise UserError("this cluster is not ready for a run; the link above has each pod's log")


def _finding(run: RunState, node: str, planned: Planned, progress: PodProgress) -> str:
    state = run.nodes.get(node)
    if state == SUCCEEDED:
        return ", ".join(filter(None, ["ok", progress.detail(planned.title, State.DONE)]))
    if state == FAILED:
        reason = progress.detail(planned.title, State.FAILED)
        return f"failed: {reason or _IF_FAILED[planned.component]}"
    if run.has_ended:
        return "did not start; check KFP's own pods, and the rights of the run's service account"
    remedy = _IF_WAITING.get(planned.component, _NO_NODE)
    return f"not done after {MOST_SECONDS / 60:.0f} minutes; {remedy}"
