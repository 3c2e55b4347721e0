"""Which of the pods under `cluster.pods` each stage gets."""

from fnmatch import fnmatchcase

from teachback.config.cluster import Cluster, Pod
from teachback.errors import UserError
from teachback.pipeline.graph import CHECK, PUBLISH, Graph
from teachback.stages.job import Role

GPU = "nvidia.com/gpu"
OUR_LABEL = {"app.kubernetes.io/part-of": "teachback"}  # the manifests in k8s/ go by this
SCRATCH = "/scratch"  # the image's working directory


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
    trained = {name for name, x in graph.stages.items() if x.job.kind.role is Role.TRAINING}
    return {
        x: pod if x in trained else pod.model_copy(update={"nodes": 1}) for x, pod in pods.items()
    }


def uses_nodes(graph: Graph, cluster: Cluster) -> bool:
    return any(pod.nodes > 1 for pod in pods_of(graph, cluster).values())


def look_up_pod(cluster: Cluster) -> Pod:
    """For a task that does no heavy work, as when its results are on the remote already."""
    return cluster.pods.default.model_copy(update={"gpus": 0, "nodes": 1})
