"""Trains one model on several nodes, as a TrainJob of Kubeflow Trainer."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any

from teachback.config.cluster import Cluster, Pod
from teachback.errors import UserError, needing_extra
from teachback.events import Events
from teachback.kubeflow.messages import NODE, Assignment, Handover
from teachback.kubeflow.remote.roll_call import RollCall
from teachback.kubeflow.remote.store import Remote
from teachback.kubeflow.resources import GPU, OUR_LABEL, SCRATCH
from teachback.kubeflow.secrets import PREFIX
from teachback.kubeflow.tasks.workspace import options_for

_GROUP, _VERSION = "trainer.kubeflow.org", "v1alpha1"
_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_NODE_LABEL = {"app.kubernetes.io/component": "node"}  # k8s/ lets these pods reach each other
_SECONDS_BETWEEN_LOOKS = 5.0
_REMEDIES = {
    HTTPStatus.FORBIDDEN: "give the run's service account the role in k8s/overlays/trainer",
    HTTPStatus.NOT_FOUND: "install Kubeflow Trainer 2.3 or later",
}


def train_on_nodes(
    stage: str, given: Handover, pod: Pod, cluster: Cluster, remote: Remote, events: Events
) -> None:
    """Returns once the result is on the remote. If one node fails, all start again."""
    trainer, launch, url = TrainJobs(), given.briefing.launch, given.briefing.remote
    for attempt in range(1 + pod.retries):
        assignment = Assignment(
            project=launch.project,
            remote=url,
            remote_options=options_for(url, launch),
            job=trainer.job_name(attempt),
            stage=stage,
        )
        roll_call = RollCall(remote, assignment.job)
        with roll_call.held(given.model_dump_json()):
            trainer.create(assignment, pod, cluster)
            events.note(f"{stage}: is training on {pod.nodes} nodes, as TrainJob {assignment.job}")
            if not (failure := _wait(trainer, assignment.job, roll_call)):
                return
            trainer.delete(assignment.job)
        events.warn(f"{assignment.job} failed: {failure}")
    raise UserError(f"its TrainJob failed {1 + pod.retries} times, the last because {failure}")


def _wait(trainer: "TrainJobs", job: str, roll_call: RollCall) -> str | None:
    """Returns why it failed. An outage of Kubernetes' API or of the remote is waited out."""
    while True:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        with suppress(UserError):
            ending = trainer.ending(job)  # first, since a node reports before it ends
            if roll_call.is_done():
                return None
            if failure := roll_call.failures() or ending:
                return failure


class TrainJobs:
    """Kubernetes' API, as the pod of a KFP task sees it."""

    def __init__(self) -> None:
        with needing_extra("kubeflow"):
            from kubernetes import client, config  # type: ignore[import-untyped]

        config.load_incluster_config()
        namespace = _NAMESPACE.read_text(encoding="utf-8")
        self._api, self._jobs = (
            client.CustomObjectsApi(),
            (_GROUP, _VERSION, namespace, "trainjobs"),
        )
        with _explained():
            self._own = client.CoreV1Api().read_namespaced_pod(
                os.environ["KFP_POD_NAME"], namespace
            )

    def job_name(self, attempt: int) -> str:
        return f"teachback-{self._own.metadata.uid[:13]}-{attempt}"

    def create(self, given: Assignment, pod: Pod, cluster: Cluster, is_trial: bool = False) -> None:
        own = self._own.metadata
        # Kubernetes deletes the job with this pod.
        owner = {"apiVersion": "v1", "kind": "Pod", "name": own.name, "uid": own.uid}
        job = train_job(given, pod, cluster, self._own.spec.service_account_name)
        job["metadata"]["ownerReferences"] = [owner]
        with _explained():
            self._api.create_namespaced_custom_object(
                *self._jobs, job, field_validation="Strict", dry_run="All" if is_trial else None
            )

    def ending(self, name: str) -> str | None:
        """None while it may still run."""
        with _explained():
            listed = self._api.list_namespaced_custom_object(
                *self._jobs, field_selector=f"metadata.name={name}"
            )
        if not listed["items"]:
            return "it was deleted"
        for each in listed["items"][0].get("status", {}).get("conditions", []):
            if each["type"] in ("Complete", "Failed") and each["status"] == "True":
                return f"it ended with no model: {each['message']}"
        return None

    def delete(self, name: str) -> None:
        with suppress(UserError), _explained():  # its nodes also leave when the roll call ends
            self._api.delete_namespaced_custom_object(*self._jobs, name)


def train_job(given: Assignment, pod: Pod, cluster: Cluster, account: str) -> dict[str, Any]:
    """Its pods get what `configure` gives a KFP task's."""
    volumes = {"scratch": (SCRATCH, {"sizeLimit": pod.scratch})}
    if pod.shared_memory:
        volumes["shm"] = "/dev/shm", {"medium": "Memory", "sizeLimit": pod.shared_memory}
    container = {
        "name": "node",
        "volumeMounts": [{"name": name, "mountPath": path} for name, (path, _) in volumes.items()],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    template = {
        "metadata": {
            "labels": pod.labels | OUR_LABEL | _NODE_LABEL,
            "annotations": {"sidecar.istio.io/inject": "false"},  # as KFP does
        },
        "spec": {
            "serviceAccountName": account,
            "containers": [container],
            "volumes": [{"name": name, "emptyDir": x} for name, (_, x) in volumes.items()],
            "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
            "imagePullSecrets": [{"name": name} for name in cluster.image_pull_secrets],
            "nodeSelector": pod.node_selector,
            "tolerations": [each.model_dump(exclude_none=True) for each in pod.tolerations],
        },
    }
    nodes = {"name": "node", "template": {"spec": {"template": template}}}
    patch = {"template": {"spec": {"replicatedJobs": [nodes]}}}
    limits = {"memory": pod.memory} | ({GPU: str(pod.gpus)} if pod.gpus else {})
    secrets = [
        {"name": secret, "key": key, "optional": True}
        for secret, keys in cluster.secrets.items()
        for key in keys
    ]
    variables = {f"{PREFIX}{each['key']}": {"secretKeyRef": each} for each in secrets}
    return {
        "apiVersion": f"{_GROUP}/{_VERSION}",
        "kind": "TrainJob",
        "metadata": {"name": given.job, "labels": pod.labels | OUR_LABEL},  # Kueue reads these
        "spec": {
            "runtimeRef": {"name": cluster.training_runtime},
            "trainer": {
                "image": cluster.image,
                "command": ["teachback", "task", NODE, given.as_argument()],
                "numNodes": pod.nodes,
                "resourcesPerNode": {"requests": limits | {"cpu": pod.cpus}, "limits": limits},
                "env": [{"name": name, "valueFrom": x} for name, x in variables.items()],
            },
            "runtimePatches": [{"manager": "teachback", "trainingRuntimeSpec": patch}],
        },
    }


@contextmanager
def _explained() -> Iterator[None]:
    from kubernetes.client import ApiException  # type: ignore[import-untyped]
    from urllib3.exceptions import HTTPError

    try:
        yield
    except ApiException as error:
        remedy = _REMEDIES.get(error.status, f"it says {error.body}")
        raise UserError(f"Kubernetes refused a TrainJob ({error.reason}); {remedy}") from None
    except HTTPError as error:
        raise UserError(f"cannot reach Kubernetes' API: {error}") from None
