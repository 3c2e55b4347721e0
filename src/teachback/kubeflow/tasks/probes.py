"""The tasks of `teachback submit --check`. Each returns what it found, or says what to mend."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from tempfile import TemporaryFile

from teachback.config.secrets import without_secrets
from teachback.errors import UserError
from teachback.events import Events
from teachback.kubeflow.messages import Assignment, Probe
from teachback.kubeflow.remote.progress import PodProgress, State
from teachback.kubeflow.tasks.executor import Executor
from teachback.kubeflow.tasks.relay_tasks import require_relay
from teachback.kubeflow.tasks.train_job import TrainJobs
from teachback.kubeflow.tasks.workspace import open_remote

IMAGE, SECRETS, REMOTE = "probe-image", "probe-secrets", "probe-remote"
MLFLOW, POD = "probe-mlflow", "probe-pod"
API, TRAINER = "probe-api", "probe-trainer"

_PAIRS = [
    {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"},
    {"MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD"},
]


def probe_task(component: str, executor: Executor, events: Events) -> None:
    probe = Probe.from_argument(executor.parameters["probe"])

    def tell(state: State, detail: str) -> None:
        with suppress(UserError):  # then the submitter has only KFP's word for how this ended
            progress = PodProgress(open_remote(probe.remote, probe), probe.project, probe.run)
            progress.tell(probe.title, state, detail)

    try:
        found = PROBES[component](probe.model_copy(update={"id": executor.parameters["run"]}))
    except Exception as error:
        tell(State.FAILED, str(error))
        raise
    events.note(found)
    tell(State.DONE, found)


def marker_of(run: str) -> str:
    """A file that the submitter writes. A pod that cannot see it has another remote."""
    return f"teachback/probes/{run}"


def _image(probe: Probe) -> str:
    """Checks that the image starts, and has the submitter's teachback."""
    from teachback.kubeflow.tasks.check_task import require_same_code

    require_same_code(probe.code)
    return f"teachback {version('teachback')}, as user {os.getuid()}"


def _secrets(probe: Probe) -> str:
    """Checks which of the keys under cluster.secrets reach a pod."""
    listed = probe.cluster.secrets
    present = [key for keys in listed.values() for key in keys if os.environ.get(key)]
    for secret, keys in listed.items():
        if set(keys).isdisjoint(present):
            raise UserError(
                f"no key of the Secret {secret} reached the pod; create it in the namespace of "
                "KFP's runs, or take it out of cluster.secrets"
            )
    needed = set(probe.required).union(*(pair for pair in _PAIRS if pair.intersection(present)))
    if missing := sorted(needed.difference(present)):
        raise UserError(
            f"the pod lacks {', '.join(missing)}; add it to a Secret, and to cluster.secrets"
        )
    return ", ".join(present) or "none is listed"


def _remote(probe: Probe) -> str:
    """Checks that a pod can read and write the submitter's DVC remote."""
    remote, marker = open_remote(probe.remote, probe), marker_of(probe.run)
    if remote.read(marker) is None:
        raise UserError(f"pods see another {probe.remote} than you; check TEACHBACK_S3_ENDPOINT")
    is_exclusive = [remote.create(own := f"{marker}-pod", b"") for _ in range(2)] == [True, False]
    remote.remove([own])
    if not is_exclusive:
        raise UserError(f"{probe.remote} ignores conditional writes, which pods need; upgrade it")
    return f"{probe.remote} can be read and written"


def _mlflow(probe: Probe) -> str:
    """Checks that MLflow answers a pod, and accepts its credentials."""
    if not (uri := os.environ.get("MLFLOW_TRACKING_URI")):
        raise UserError("no Secret gives MLFLOW_TRACKING_URI; add it, or turn tracking off")
    os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "1"
    from mlflow import MlflowClient

    from teachback.tracking.project import failures_explained

    with failures_explained():
        MlflowClient().search_experiments(max_results=1)
    return f"{without_secrets(uri)} answers"


def _pod(probe: Probe) -> str:
    """Checks that a pod of this size starts, and that PyTorch and CTranslate2 can use its GPUs."""
    with TemporaryFile(dir=".") as file:
        file.write(b"scratch")
    disk = f"{shutil.disk_usage('.').free / 2**30:.0f} GiB free on its node's disk"
    if not (gpus := probe.pod.gpus):
        return disk
    import ctranslate2
    import torch

    counts = {
        "PyTorch": torch.cuda.device_count(),
        "CTranslate2": ctranslate2.get_cuda_device_count(),
    }
    for library, count in counts.items():
        if count < gpus:
            raise UserError(
                f"{library} finds {count} of the pod's {gpus} GPUs; build the image for "
                "CUDA, and check the node's NVIDIA driver"
            )
    for index in range(gpus):
        ones = torch.ones(8, 8, device=f"cuda:{index}")
        (ones @ ones).sum().item()  # this fails if PyTorch was not built for that GPU
    return f"{gpus} x {torch.cuda.get_device_name()}, {disk}"


def _api(probe: Probe) -> str:
    """Checks that a pod can reach KFP's API, as it must to start the next run of a large graph."""
    require_relay(probe.id)
    return "a pod can reach it, to start the next run"


def _trainer(probe: Probe) -> str:
    """Checks that Kubeflow Trainer would accept a task's TrainJob. It starts none."""
    trainer = TrainJobs()
    job = Assignment(project="", remote="", remote_options={}, job=trainer.job_name(0), stage="")
    trainer.create(job, probe.pod, probe.cluster, is_trial=True)
    trainer.ending(job.job)
    return f"it accepts a TrainJob of {probe.pod.nodes} nodes"


PROBES: dict[str, Callable[[Probe], str]] = {
    IMAGE: _image,
    SECRETS: _secrets,
    REMOTE: _remote,
    MLFLOW: _mlflow,
    POD: _pod,
    API: _api,
    TRAINER: _trainer,
}
