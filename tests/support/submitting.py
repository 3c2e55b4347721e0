"""A workspace with a remote and MLflow, and the runs that it submits."""

from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from support.cluster import ClusterRun, start_fork_server
from support.kfp_api import TOKEN, kfp_api
from support.tracking import Workspace
from support.workspaces import make_workspace
from teachback.kubeflow.remote.store import Remote
from teachback.pipeline.dvc.objects import Store

AWKWARD_NAME = "it's $HOME ɗaya.txt"


@dataclass(frozen=True)
class Setting:
    laptop: Workspace
    secrets: dict
    remote: Remote
    folder: Path

    def cluster(self, spec, **parameters):
        return ClusterRun(spec, self.folder, self.secrets, **parameters)

    def submit(self, *flags, look=None, tag="2.18.0", succeeds=True):
        """Returns the output, and the API with what it was sent. `look` is given that API."""
        with kfp_api(tag) as api:
            api.look = lambda: look(api)
            arguments = ("submit", "--host", api.address, "--namespace", "team", "--token", TOKEN)
            return self.laptop.teachback(*arguments, *flags, succeeds=succeeds), api

    def run_of(self, api, **changes):
        return self.cluster(api.spec, **(api.run.runtime_config.parameters or {}) | changes)


def new_remote(services):
    keys = (key for key in services.credentials if key.startswith("AWS_"))
    options = {key.removeprefix("AWS_").lower(): services.credentials[key] for key in keys}
    return Remote(Store(f"s3://dvc/p{uuid4().hex[:8]}", {"endpointurl": services.s3, **options}))


def connect(services, laptop, folder):
    start_fork_server()
    remote = new_remote(services)
    with (laptop / ".dvc/config").open("a") as config:
        config.write(f"['remote \"s3\"']\n url = {remote.store.url}\n")
        config.write(f" endpointurl = {services.s3}\n")
    (laptop / ".dvc/config.local").write_text("[core]\n remote = s3\n")
    environment = {"MLFLOW_TRACKING_URI": services.mlflow, "MLFLOW_TRACKING_USERNAME": "teachback"}
    environment |= services.credentials
    return Setting(Workspace(laptop, environment), {"teachback": dict(environment)}, remote, folder)


def new_setting(services, folder, **changes):
    """The smallest recipe that has every step."""
    changes = {
        "data.pairs.en-ha.directions": ["en-ha"],
        "data.pairs.en-ha.dev": None,
        "data.pairs.en-ha.test": None,
        "data.monolingual.ha": AWKWARD_NAME,
        "language_id.default": "none",
        "multilingual.objectives": ["mt-dae"],
        "student.kd_ratios": [1],
        "runtime.parallel_stages": 2,
        "tracking": {"project": f"p{uuid4().hex[:8]}"},
        **changes,
    }
    laptop = make_workspace(folder / "laptop", monolingual=["ha"], changes=changes)
    (laptop / "corpus/mono/ha.txt").rename(laptop / AWKWARD_NAME)
    return connect(services, laptop, folder)
