"""A registered model for each stage that trains one, and for each direction's `final`."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow import pyfunc as flavour
from mlflow.entities import Run as MlflowRun
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

from teachback.errors import UserError
from teachback.history.run import Artifact, Run, Step
from teachback.pipeline import layout
from teachback.stages.job import Role
from teachback.stages.record import Record
from teachback.tracking import pyfunc, tags
from teachback.tracking.project import Project, every_page
from teachback.tracking.pyfunc import Pointer, Storage

_FOLDER = "model"  # among a run's artifacts
_URI = re.compile(r"models:/(?P<name>[^/@]+)(@(?P<alias>[\w-]+)|/(?P<number>\d+|latest))")
_SIGNATURE = ModelSignature(
    inputs=Schema([ColSpec("string")]),
    outputs=Schema([ColSpec("string")]),
    params=ParamSchema([ParamSpec("direction", "string", "")]),
)


def model_made_by(step: Step, record: Record, run: Run) -> Artifact | None:
    is_registered = record.role is Role.TRAINING or step.stage in run.final_stages
    return step.output_under(layout.MODELS) if is_registered else None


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
        self.versions: list[ModelVersion] = [
            version
            for version in every_page(self.client.search_model_versions, ours)
            if version.name.startswith(self._prefix) and tags.MD5 in version.tags
        ]

    def name(self, stage: str) -> str:
        return self._prefix + stage

    def versions_of(self, stage: str) -> list[ModelVersion]:
        """Oldest first."""
        own = (each for each in self.versions if each.name == self.name(stage))
        return sorted(own, key=lambda each: int(each.version))

    def with_hash(self, stage: str, md5: str) -> ModelVersion | None:
        return next((x for x in self.versions_of(stage) if x.tags[tags.MD5] == md5), None)

    def with_number(self, stage: str, number: object) -> ModelVersion | None:
        return next((x for x in self.versions_of(stage) if str(x.version) == str(number)), None)

    def with_alias(self, stage: str, alias: str) -> ModelVersion | None:
        aliases = self.models[stage].aliases if stage in self.models else {}
        return self.with_number(stage, aliases.get(alias))

    def set_alias(self, stage: str, alias: str, version: ModelVersion) -> None:
        if self.with_alias(stage, alias) is not version:
            self.client.set_registered_model_alias(version.name, alias, version.version)
            self.models[stage] = self.client.get_registered_model(version.name)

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
        """The same bytes are the same version, whichever run made them."""
        if version := self.with_hash(stage, model.md5):
            if version.run_id == source.info.run_id and version.tags[tags.RUN] != run.id:
                # A pod registered it, before its run had ended and so had an id.
                self.client.set_model_version_tag(version.name, version.version, tags.RUN, run.id)
            return version
        if stage not in self.models:
            self.models[stage] = self.client.create_registered_model(self.name(stage))
        pointer = Pointer(md5=model.md5, decoding=run.config.decoding, whereabouts=storage)
        self._write_pointer(source.info.run_id, pointer)
        own_tags = {
            tags.MD5: model.md5,
            tags.STAGE: stage,
            tags.RUN: run.id,
            tags.DATE: run.about.date.isoformat(),
            tags.POINTER: pointer.model_dump_json(),
        }
        version = self.client.create_model_version(
            self.name(stage),
            f"{source.info.artifact_uri}/{_FOLDER}",
            source.info.run_id,
            own_tags,
            description=f"Its ancestry: `teachback lineage {model.md5}`",
        )
        self.versions.append(version)
        return version

    def add_storage(self, version: ModelVersion, more: Storage) -> None:
        """A remote may be added, or a workspace moved, long after a model was registered."""
        known = pointer_of(version)
        pointer = known.model_copy(update={"storage": known.storage.with_those_of(more)})
        if pointer != known:
            self._write_pointer(str(version.run_id), pointer)
            text = pointer.model_dump_json()
            self.client.set_model_version_tag(version.name, version.version, tags.POINTER, text)

    def _write_pointer(self, run_id: str, pointer: Pointer) -> None:
        """It lists no requirements, because a package index may have another `teachback`."""
        model = Model(artifact_path=_FOLDER, run_id=run_id, signature=_SIGNATURE)
        flavour.add_to_model(model, pyfunc.__name__, model_config=pointer.model_dump(mode="json"))
        with TemporaryDirectory() as folder:
            model.save(Path(folder, "MLmodel"))
            self.client.log_artifacts(run_id, folder, _FOLDER)
