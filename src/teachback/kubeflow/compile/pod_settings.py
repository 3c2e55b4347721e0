"""Each task's resources, placement and Secrets, from `cluster` in params.yaml."""

from typing import Any, Literal

from kfp import kubernetes

from teachback.config.cluster import Cluster, Pod
from teachback.kubeflow.resources import GPU, OUR_LABEL, SCRATCH
from teachback.kubeflow.secrets import PREFIX

# Argo counts this from the first attempt's start, and then ends the pod. KFP's default is an hour.
_RETRY_WINDOW = "2160h"

# Argo cannot tell a command that refused its settings from one that was pre-empted. `Always`
# retries both, and `OnError` neither: only a pod that was deleted, or whose node was lost.
RetryPolicy = Literal["Always", "OnError"]


def configure(task: Any, pod: Pod, cluster: Cluster, policy: RetryPolicy | None) -> None:
    task.set_caching_options(False)  # DVC's cache goes by content, and KFP's by URI
    task.set_cpu_request(pod.cpus)
    task.set_memory_request(pod.memory).set_memory_limit(pod.memory)
    if pod.gpus:
        task.set_accelerator_type(GPU).set_accelerator_limit(pod.gpus)
    if pod.retries:
        task.set_retry(pod.retries, "30s", 1, backoff_max_duration=_RETRY_WINDOW, policy=policy)

    kubernetes.set_security_context(task, run_as_non_root=True)  # KFP sets the rest of `restricted`
    kubernetes.empty_dir_mount(task, "scratch", SCRATCH, size_limit=pod.scratch)
    if pod.shared_memory:
        kubernetes.empty_dir_mount(task, "shm", "/dev/shm", "Memory", pod.shared_memory)
    for key, value in pod.node_selector.items():
        kubernetes.add_node_selector(task, key, value)
    for toleration in pod.tolerations:
        kubernetes.add_toleration(task, **toleration.model_dump())
    for key, value in (pod.labels | OUR_LABEL).items():
        kubernetes.add_pod_label(task, key, value)
    for secret, keys in cluster.secrets.items():
        kubernetes.use_secret_as_env(task, secret, {x: PREFIX + x for x in keys}, optional=True)
    if cluster.image_pull_secrets:
        kubernetes.set_image_pull_secrets(task, cluster.image_pull_secrets)
