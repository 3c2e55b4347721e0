"""How the keys of `cluster.secrets` reach a task.

KFP's launcher runs in the same container, and may take its own AWS credentials from the
environment. KFP's MLflow plugin sets variables too. So ours arrive under a prefix, and get their
names only inside our process.
"""

from collections.abc import MutableMapping

PREFIX = "TEACHBACK_SECRET_"

# If a Secret replaces the cluster's value of one of these, what went with that value must go too.
_COMPANIONS = {
    "AWS_ACCESS_KEY_ID": ("AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN"),
    "MLFLOW_TRACKING_URI": (
        "MLFLOW_TRACKING_AUTH",
        "MLFLOW_TRACKING_TOKEN",
        "MLFLOW_TRACKING_USERNAME",
        "MLFLOW_TRACKING_PASSWORD",
        "MLFLOW_WORKSPACE",
        "MLFLOW_EXPERIMENT_ID",
        "MLFLOW_RUN_ID",
    ),
}


def adopt_secrets(environment: MutableMapping[str, str]) -> None:
    mounted = [name for name in environment if name.startswith(PREFIX)]
    ours = {name.removeprefix(PREFIX): environment.pop(name) for name in mounted}
    for name, value in ours.items():
        if environment.get(name, value) != value:
            for companion in _COMPANIONS.get(name, ()):
                environment.pop(companion, None)
    environment.update(ours)
