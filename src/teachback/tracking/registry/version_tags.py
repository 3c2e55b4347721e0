"""Works out our tags of a model version again, after someone deleted or garbled one in the UI."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from tempfile import TemporaryDirectory
from typing import Any

from mlflow import pyfunc as flavour
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException
from mlflow.models import Model
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from teachback.history.run import Run
from teachback.tracking import tags
from teachback.tracking.project import TrackingError
from teachback.tracking.pyfunc import Pointer

_OURS = {tags.MD5, tags.STAGE, tags.RUN, tags.DATE, tags.POINTER}
_OUR_SOURCE = re.compile(r"/artifacts/model(-[0-9a-f]{8})?$")


def is_intact(version: ModelVersion) -> bool:
    held = version.tags
    return bool(_pointer(held) and _date(held) and held.get(tags.STAGE) and held.get(tags.RUN))


def found_pointer(version: ModelVersion, store: str) -> Pointer | None:
    """None for a version that the user has made."""
    is_tagged = not _OURS.isdisjoint(version.tags)
    if not (is_tagged or _OUR_SOURCE.search(str(version.source))):
        return None
    if (pointer := _pointer(version.tags) or _stored_pointer(version, store)) or not is_tagged:
        return pointer
    raise TrackingError(
        f"version {version.version} of {version.name} is damaged, or from a later teachback; "
        "delete it in MLflow, or upgrade"
    )


def lost_tags(
    version: ModelVersion, stage: str, pointer: Pointer, runs: Sequence[Run]
) -> dict[str, str]:
    """Its run and its date only if history/ has that run."""
    held, stage = version.tags, version.tags.get(tags.STAGE) or stage
    found = {tags.MD5: pointer.md5, tags.STAGE: stage, tags.POINTER: pointer.model_dump_json()}
    makers = (run for run in runs if held.get(tags.RUN) in (None, "", run.id))
    if run := next((each for each in makers if _has(each, stage, pointer)), None):
        found |= {tags.RUN: run.id, tags.DATE: run.about.date.isoformat()}
    return {key: value for key, value in found.items() if held.get(key) != value}


def stand_ins(version: ModelVersion) -> dict[str, str]:
    """For what only the workspace that made it can restore."""
    created = datetime.fromtimestamp(version.creation_timestamp / 1000, UTC)
    date = _date(version.tags) or created
    return {tags.RUN: version.tags.get(tags.RUN) or "unknown", tags.DATE: date.isoformat()}


def _has(run: Run, stage: str, pointer: Pointer) -> bool:
    model = run.model(stage)
    return bool(model and model.md5 == pointer.md5 and run.decoding == pointer.decoding)


def _pointer(held: Mapping[str, str]) -> Pointer | None:
    with suppress(ValueError):
        pointer = Pointer.model_validate_json(held.get(tags.POINTER, ""))
        return pointer if pointer.md5 == held.get(tags.MD5) else None
    return None


def _date(held: Mapping[str, str]) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(held.get(tags.DATE, "")).astimezone(UTC)
    return None


def _stored_pointer(version: ModelVersion, store: str) -> Pointer | None:
    """From the file that MLflow loads."""
    with suppress(MlflowException, OSError, KeyError, ValueError), TemporaryDirectory() as folder:
        artifacts: Any = get_artifact_repository(str(version.source), tracking_uri=store)
        model = Model.load(artifacts.download_artifacts("MLmodel", folder))
        return Pointer.model_validate(model.flavors[flavour.FLAVOR_NAME][flavour.MODEL_CONFIG])
    return None
