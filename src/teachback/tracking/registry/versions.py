"""Finds a registered version by its URI, in whichever project the URI names."""

from mlflow.entities.model_registry import ModelVersion

from teachback.config.outside import REGISTRY
from teachback.errors import UserError
from teachback.tracking.project import open_project
from teachback.tracking.registry.models import Registry


def find_version(uri: str) -> ModelVersion:
    name, dot, _ = uri.removeprefix(REGISTRY).partition(".")
    if not (dot and name.replace("-", "").replace("_", "").isalnum()):
        raise UserError(
            f"write {uri} as {REGISTRY}PROJECT.STAGE@ALIAS or {REGISTRY}PROJECT.STAGE/N"
        )
    with open_project(name) as project:
        return Registry(project).find(uri)
