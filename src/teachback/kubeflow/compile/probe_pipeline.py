"""The small pipeline of `teachback submit --check`."""

from dataclasses import dataclass
from typing import Any

from kfp import dsl

from teachback.config.cluster import Pod
from teachback.config.schema import Config
from teachback.kubeflow.compile import components
from teachback.kubeflow.compile.launch import remote_for_pods, source_variables
from teachback.kubeflow.compile.pipeline import pipeline_name
from teachback.kubeflow.compile.pod_settings import configure
from teachback.kubeflow.compile.spec import Spec
from teachback.kubeflow.messages import Probe
from teachback.kubeflow.resources import look_up_pod, pods_of
from teachback.kubeflow.tasks import probes
from teachback.pipeline.fingerprint import CodeHashes
from teachback.pipeline.graph import Graph


@dataclass(frozen=True)
class Planned:
    title: str
    component: str
    pod: Pod  # the one to try


def compile_probes(
    config: Config, graph: Graph, run: str, is_chain: bool
) -> tuple[Spec, dict[str, Planned]]:
    """Also returns what each task tries, by Argo's name for it. The rest wait for the first."""
    cluster, remote, small = config.cluster, remote_for_pods(), look_up_pod(config.cluster)
    planned = [
        Planned("image", probes.IMAGE, small),
        Planned("Secrets", probes.SECRETS, small),
        Planned("DVC remote", probes.REMOTE, small),
    ]
    if config.tracking.enabled:
        planned.append(Planned("MLflow", probes.MLFLOW, small))
    if is_chain:
        planned.append(Planned("KFP's API", probes.API, small))
    for stage, pod in pods_of(graph, cluster).items():
        if all(pod != each.pod for each in planned):
            planned.append(Planned(f"pod for {stage}", probes.POD, pod))
            if pod.nodes > 1:
                planned.append(Planned(f"Trainer for {stage}", probes.TRAINER, pod))
    common: dict[str, Any] = {
        "project": config.tracking.project_name,
        "remote": remote.url,
        "remote_options": remote.options,
        "run": run,
        "code": CodeHashes().of_package(),
        "cluster": cluster,
        "required": source_variables(graph),
    }
    tasks: list[Any] = []

    def check() -> None:
        """Tries what a run needs, from inside pods."""
        for each in planned:
            about = probes.PROBES[each.component].__doc__ or ""
            signature = dict.fromkeys(["probe", "run"], (str, ""))
            made = components.component(each.component, about, cluster.image, signature)
            probe = Probe(title=each.title, pod=each.pod, **common)
            task = made(probe=probe.as_argument(), run=dsl.PIPELINE_JOB_ID_PLACEHOLDER)
            pod = each.pod if each.component == probes.POD else small
            configure(task, pod.model_copy(update={"retries": 0}), cluster, None)
            tasks.append(task.set_display_name(each.title).after(*tasks[:1]))

    spec = Spec.of(dsl.pipeline(check, name=pipeline_name("check")))
    return spec, {task.name: each for task, each in zip(tasks, planned, strict=True)}
