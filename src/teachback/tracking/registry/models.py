"""A registered model for each stage that trains one, and for each direction's `final`."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow import pyfunc as flavour
from mlflow.entities import Run as MlflowRun
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.models import Model, ModelSignature
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

from teachback.config.models import Decoding
from teachback.config.outside import REGISTRY
from teachback.errors import UserError
from teachback.history.archive import Archive
from teachback.history.run import Artifact, Run
from teachback.pipeline.fingerprint import short_hash
from teachback.tracking import pyfunc, tags
from teachback.tracking.project import Project, every_page, open_project
from teachback.tracking.pyfunc import Pointer, Storage
from teachback.tracking.registry.version_tags import found_pointer, is_intact, lost_tags, stand_ins

_URI = re.compile(r"models:/(?P<name>[^/@]+)(@(?P<alias>[\w-]+)|/(?P<number>\d+|latest))")
_SIGNATURE = ModelSignature(
    inputs=Schema([ColSpec("string")]),
    outputs=Schema([ColSpec("string")]),
    params=ParamSchema([ParamSpec("direction", "string", "")]),
)


def ancestry_hint(md5: str) -> str:
    return f"Its ancestry: `teachback lineage {md5}`"


def pointer_of(version: ModelVersion) -> Pointer:
    return Pointer.model_validate_json(version.tags[tags.POINTER])


class Registry:
    """Models go by the name of their stage here. In MLflow the project's name comes first."""

    def __init__(self, project: Project) -> None:
        self.client, self._prefix = project.client, f"{project.name}."
        ours = f"name LIKE '{self._prefix}%'"  # where _ matches anything, hence `startswith`
        self.models: dict[str, RegisteredModel] = {
            model.name.removeprefix(self._prefix): model
            for model in every_page(self.client.search_registered_models, ours)
            if model.name.startswith(self._prefix)
        }
        self._lost_tags: list[tuple[ModelVersion, str, str]] = []
        self.versions: list[ModelVersion] = [
            version
            for version in every_page(self.client.search_model_versions, ours)
            if version.name.startswith(self._prefix) and (is_intact(version) or self._mend(version))
        ]

    def name(self, stage: str) -> str:
        return self._prefix + stage

    def stage_of(self, version: ModelVersion) -> str:
        return version.name.removeprefix(self._prefix)

    def versions_of(self, stage: str) -> list[ModelVersion]:
        """Oldest first."""
        own = (each for each in self.versions if each.name == self.name(stage))
        return sorted(own, key=lambda each: int(each.version))

    def version_of(self, stage: str, md5: str, decoding: Decoding | None) -> ModelVersion | None:
        """With no `decoding`, the first version that has those weights."""
        same = (each for each in self.versions_of(stage) if each.tags[tags.MD5] == md5)
        return next((x for x in same if decoding in (None, pointer_of(x).decoding)), None)

    def with_number(self, stage: str, number: object) -> ModelVersion | None:
        return next((x for x in self.versions_of(stage) if str(x.version) == str(number)), None)

    def aliases(self, stage: str) -> dict[str, str]:
        """The number of the version that has each."""
        return self.models[stage].aliases if stage in self.models else {}

    def with_alias(self, stage: str, alias: str) -> ModelVersion | None:
        return self.with_number(stage, self.aliases(stage).get(alias))

    def set_alias(self, stage: str, alias: str, version: ModelVersion | None) -> None:
        if self.with_alias(stage, alias) is version:
            return
        if version:
            self.client.set_registered_model_alias(version.name, alias, version.version)
        else:
            self.client.delete_registered_model_alias(self.name(stage), alias)
        self.models[stage] = self.client.get_registered_model(self.name(stage))

    def set_tag(self, version: ModelVersion, key: str, value: str) -> None:
        self.client.set_model_version_tag(version.name, version.version, key, value)
        version.tags[key] = value

    def set_model_tag(self, stage: str, key: str, value: str) -> None:
        self.client.set_registered_model_tag(self.name(stage), key, value)
        self.models[stage] = self.client.get_registered_model(self.name(stage))

    def restore_tags(self) -> None:
        while self._lost_tags:
            self.set_tag(*self._lost_tags.pop())

    def find(self, uri: str) -> ModelVersion:
        if not (match := _URI.fullmatch(uri)):
            raise UserError(f"write {uri} as models:/NAME@ALIAS or models:/NAME/VERSION")
        stage, found = match["name"].removeprefix(self._prefix), None
        if match["alias"]:
            found = self.with_alias(stage, match["alias"])
        elif versions := self.versions_of(stage):
            found = (
                versions[-1]
                if match["number"] == "latest"
                else self.with_number(stage, match["number"])
            )
        if not found:
            raise UserError(
                f"the registry has no {uri}; this project's names start with {self._prefix}"
            )
        return found

    def register(
        self, stage: str, model: Artifact, run: Run, source: MlflowRun, storage: Storage
    ) -> ModelVersion:
        """The same weights and decoding settings are the same version, whichever run made them."""
        decoding = run.decoding
        if version := self.version_of(stage, model.md5, decoding):
            if version.run_id == source.info.run_id and version.tags[tags.RUN] != run.id:
                # A pod registered it, before its run had ended and so had an id.
                self.set_tag(version, tags.RUN, run.id)
            return version
        if stage not in self.models:
            self.models[stage] = self.client.create_registered_model(self.name(stage))
        direction = run.final_stages.get(stage)
        pointer = Pointer(
            md5=model.md5, decoding=decoding, direction=direction, whereabouts=storage
        )
        # One stage run is the source of a version for each way of decoding, and of each `final`.
        folder = (
            f"{source.info.artifact_uri}/model-{short_hash([stage, decoding.model_dump()])[:8]}"
        )
        self._write_pointer(folder, source.info.run_id, pointer)
        own_tags = {
            tags.MD5: model.md5,
            tags.STAGE: stage,
            tags.RUN: run.id,
            tags.DATE: run.about.date.isoformat(),
            tags.POINTER: pointer.model_dump_json(),
        }
        version = self.client.create_model_version(
            self.name(stage),
            folder,
            source.info.run_id,
            own_tags,
            description=ancestry_hint(model.md5),
        )
        self.versions.append(version)
        return version

    def add_storage(self, version: ModelVersion, more: Storage) -> None:
        """A remote may be added, or a workspace moved, long after a model was registered."""
        self.update_pointer(version, storage=pointer_of(version).storage.with_those_of(more))

    def update_pointer(self, version: ModelVersion, **changes: Any) -> None:
        known = pointer_of(version)
        if (pointer := known.model_copy(update=changes)) != known:
            text = version.tags[tags.POINTER] = pointer.model_dump_json()
            self.rewrite(version)
            self.set_tag(version, tags.POINTER, text)

    def rewrite(self, version: ModelVersion) -> None:
        """Writes the file that MLflow loads. It does not need the version's stage run to exist."""
        self._write_pointer(str(version.source), str(version.run_id), pointer_of(version))

    def _mend(self, version: ModelVersion) -> bool:
        """Only in memory, until `restore_tags`. Returns whether the version is ours."""
        if pointer := found_pointer(version, self.client.tracking_uri):
            lost = lost_tags(version, self.stage_of(version), pointer, Archive().stored)
            self._lost_tags += [(version, key, value) for key, value in lost.items()]
            version.tags.update(stand_ins(version) | lost)
        return bool(pointer)

    def _write_pointer(self, uri: str, run_id: str, pointer: Pointer) -> None:
        """It lists no requirements, because a package index may have another `teachback`."""
        model = Model(artifact_path=uri.rpartition("/")[2], run_id=run_id, signature=_SIGNATURE)
        flavour.add_to_model(model, pyfunc.__name__, model_config=pointer.model_dump(mode="json"))
        with TemporaryDirectory() as folder:
            model.save(Path(folder, "MLmodel"))
            artifacts: Any = get_artifact_repository(uri, tracking_uri=self.client.tracking_uri)
            artifacts.log_artifacts(folder)


def find_version(uri: str) -> ModelVersion:
    """Finds a registered version by its URI, in whichever project the URI names."""
    name, dot, _ = uri.removeprefix(REGISTRY).partition(".")
    if not (dot and name.replace("-", "").replace("_", "").isalnum()):
        raise UserError(
            f"write {uri} as {REGISTRY}PROJECT.STAGE@ALIAS or {REGISTRY}PROJECT.STAGE/N"
        )
    with open_project(name) as project:
        return Registry(project).find(uri)
