"""Each task's resources, placement and Secrets, from `cluster` in params.yaml."""

from fnmatch import fnmatchcase
from typing import Any

from kfp import kubernetes

from teachback.config.cluster import Cluster, Pod
from teachback.errors import UserError
from teachback.pipeline.graph import CHECK, PUBLISH, Graph
from teachback.stages.job import Role

# The network policies in k8s/ go by this.
_OUR_LABEL = {"app.kubernetes.io/part-of": "teachback"}
_SCRATCH = "/scratch"  # the image's working directory
# Argo counts this from the first attempt's start, and then ends the pod. KFP's default is an hour.
_RETRY_WINDOW = "2160h"


def pods_of(graph: Graph, cluster: Cluster) -> dict[str, Pod]:
    settings = cluster.pods
    pods = dict.fromkeys([CHECK, *graph.stages, PUBLISH], settings.default)
    for name, stage in graph.stages.items():
        if stage.job.kind.role is Role.TRAINING:
            pods[name] = settings.training.over(pods[name])
        elif stage.job.translates:
            pods[name] = settings.decoding.over(pods[name])
    for pattern, own in settings.stages.items():
        if not (names := [name for name in pods if fnmatchcase(name, pattern)]):
            raise UserError(f"cluster.pods.stages: {pattern} matches no stage of dvc.yaml")
        pods |= {name: own.over(pods[name]) for name in names}
    return pods


def configure(task: Any, pod: Pod, cluster: Cluster) -> None:
    task.set_container_image(cluster.image)
    task.set_caching_options(False)  # DVC's cache goes by content, and KFP's by URI
    task.set_cpu_request(f"{round(pod.cpu * 1000)}m")
    task.set_memory_request(pod.memory).set_memory_limit(pod.memory)
    if pod.gpus:
        task.set_accelerator_type("nvidia.com/gpu").set_accelerator_limit(pod.gpus)
    if pod.retries:
        task.set_retry(pod.retries, "30s", 1, backoff_max_duration=_RETRY_WINDOW, policy="Always")

    kubernetes.empty_dir_mount(task, "scratch", _SCRATCH, size_limit=pod.scratch)
    if pod.shared_memory:
        kubernetes.empty_dir_mount(task, "shm", "/dev/shm", "Memory", pod.shared_memory)
    for key, value in pod.node_selector.items():
        kubernetes.add_node_selector(task, key, value)
    for toleration in pod.tolerations:
        kubernetes.add_toleration(task, **toleration.model_dump())
    for key, value in (pod.labels | _OUR_LABEL).items():
        kubernetes.add_pod_label(task, key, value)
    for secret, keys in cluster.secrets.items():
        kubernetes.use_secret_as_env(task, secret, {key: key for key in keys}, optional=True)
    if cluster.image_pull_secrets:
        kubernetes.set_image_pull_secrets(task, cluster.image_pull_secrets)
