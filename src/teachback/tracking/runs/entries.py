"""Our values as MLflow's parameters, metrics and datasets."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run, RunInfo, RunTag
from mlflow.utils.validation import MAX_PARAM_VAL_LENGTH

from teachback.history.changes import as_text
from teachback.history.run import Artifact
from teachback.pipeline import layout
from teachback.tracking import local_store

_NOT_IN_A_NAME = re.compile(r"[^\w./ -]")


def milliseconds(date: datetime) -> int:
    return round(date.timestamp() * 1000)


def log_values(
    client: MlflowClient,
    run_id: str,
    params: Mapping[str, Any] | None = None,
    metrics: Iterable[Metric] = (),
) -> None:
    entries = [Param(*each) for each in _as_params(params or {}).items()]
    if (metrics := list(metrics)) or entries:
        client.log_batch(run_id, metrics, entries, synchronous=True)


def set_params(client: MlflowClient, run: Run, params: Mapping[str, Any]) -> None:
    """In place of those that an earlier release logged. On a server, they have to stay."""
    if (held := run.data.params) == _as_params(params):
        return
    if held and local_store.is_local():
        local_store.forget_params(run.info.run_id)
        held = {}
    log_values(client, run.info.run_id, {k: v for k, v in params.items() if _name(k) not in held})


def set_tags(client: MlflowClient, run_id: str, values: Mapping[str, str]) -> None:
    if values:
        client.log_batch(run_id, tags=[RunTag(*each) for each in values.items()], synchronous=True)


def link(text: str, run: RunInfo) -> str:
    """In a description. It has no host, so it holds for any server of the store."""
    return f"[{text}](#/experiments/{run.experiment_id}/runs/{run.run_id})"


def as_metrics(values: Mapping[str, Any], time: int, step: int = 0) -> list[Metric]:
    """Only the numbers."""
    return [
        Metric(_name(key), float(value), time, step)
        for key, value in values.items()
        if isinstance(value, int | float) and not isinstance(value, bool)
    ]


def as_dataset(artifact: Artifact, context: str) -> DatasetInput:
    """Its digest is the DVC hash, so runs that share a dataset share the very bytes."""
    name = artifact.path.as_posix().removeprefix(f"{layout.OUTPUTS}/")
    source = json.dumps({"uri": artifact.path.as_posix()})
    dataset = Dataset(name, artifact.md5, "local", source)
    return DatasetInput(dataset, [InputTag("mlflow.data.context", context)])


def _as_params(values: Mapping[str, Any]) -> dict[str, str]:
    return {_name(key): as_text(value)[:MAX_PARAM_VAL_LENGTH] for key, value in values.items()}


def _name(key: str) -> str:
    return _NOT_IN_A_NAME.sub("_", key)
