"""Settings for Kubeflow. No stage reruns when these change."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import Field

from teachback.config.base import Count, Positive, Settings, expecting

_Size = Annotated[str, Field(pattern=r"^\d+[KMGT]i?$"), expecting("a size such as 8Gi")]
_Name = Annotated[
    str,
    Field(pattern=r"^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$"),
    expecting("a Kubernetes name, in lower case"),
]
_Variable = Annotated[
    str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$"), expecting("an environment variable's name")
]
_NoneOrMore = Annotated[int, Field(ge=0)]

_USUAL_VARIABLES = [
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "TEACHBACK_S3_ENDPOINT",
    "TEACHBACK_KFP_HOST",
    "MLFLOW_TRACKING_URI",
    "MLFLOW_TRACKING_USERNAME",
    "MLFLOW_TRACKING_PASSWORD",
    "MLFLOW_TRACKING_TOKEN",
    "HF_TOKEN",
]


class Toleration(Settings):
    key: str | None = None
    operator: Literal["Equal", "Exists"] = "Equal"
    value: str | None = None
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = None


class Pod(Settings):
    cpu: Positive = 1.0
    memory: _Size = "2Gi"
    gpus: _NoneOrMore = 0
    nodes: Count = 1  # only training uses more
    scratch: _Size = "10Gi"
    shared_memory: _Size | None = None
    node_selector: dict[str, str] = Field(default_factory=dict)
    tolerations: list[Toleration] = Field(default_factory=list)
    labels: dict[str, str] = Field(default_factory=dict)
    retries: _NoneOrMore = 3

    @property
    def cpus(self) -> str:
        """As Kubernetes writes it."""
        return f"{round(self.cpu * 1000)}m"


class Pods(Settings):
    """Each is laid over those before it: only the keys written in it count."""

    default: Pod = Field(default_factory=Pod)
    training: Pod = Field(default_factory=Pod)
    decoding: Pod = Field(default_factory=Pod)
    stages: dict[str, Pod] = Field(default_factory=dict)  # by a stage's name, or a glob


class Cluster(Settings):
    image: Annotated[str, Field(pattern=r"^\S+$")] = "teachback:local"
    image_pull_secrets: list[_Name] = Field(default_factory=list)
    host: str | None = None
    namespace: _Name | None = None
    service_account: _Name | None = None  # KFP 2.18 refuses any but its own, unless told of it
    secrets: dict[_Name, list[_Variable]] = Field(
        default_factory=lambda: {"teachback": _USUAL_VARIABLES}
    )
    max_parallel_tasks: Count | None = None
    max_tasks_per_run: Count | None = None
    training_runtime: _Name = "torch-distributed"  # Kubeflow Trainer's, for several nodes
    pods: Pods = Field(default_factory=Pods)

    def with_variables(self, needed: Iterable[str]) -> Self:
        """Those that no Secret is listed for come from the usual one."""
        if not (unlisted := sorted(set(needed).difference(*self.secrets.values()))):
            return self
        usual = {"teachback": [*self.secrets.get("teachback", []), *unlisted]}
        return self.model_copy(update={"secrets": self.secrets | usual})
