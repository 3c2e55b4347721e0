"""A workspace as its user sees it: through the commands, and through MLflow's client."""

import io
import json
import os
import subprocess
import sys
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import pytest
from mlflow import MlflowClient
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache
from ruamel.yaml import YAML

from teachback.cli.main import main

OWN_STORE = pytest.param("own store", marks=pytest.mark.workflow)
SERVERS = pytest.param("servers", marks=pytest.mark.services)
# For slow tests that the kind of store makes little difference to.
on_servers_only = pytest.mark.parametrize("servers", [SERVERS], indirect=True, scope="session")
on_own_store_only = pytest.mark.parametrize("servers", [OWN_STORE], indirect=True, scope="session")


@dataclass(frozen=True)
class Workspace:
    folder: Path
    environment: dict[str, str]

    @property
    def project(self):
        return YAML(typ="safe").load(self.folder / "params.yaml")["tracking"]["project"]

    @property
    def uri(self):
        return self.environment.get("MLFLOW_TRACKING_URI", f"sqlite:///{self.folder}/mlflow.db")

    @property
    def client(self):
        return MlflowClient(self.uri)

    def call(self, *command, succeeds=True, text=None):
        """In a process of its own."""
        result = subprocess.run(
            [sys.executable, "-m", *map(str, command)],
            cwd=self.folder,
            env=os.environ | self.environment,
            input=text,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=600,
        )
        assert (result.returncode == 0) == succeeds, result.stdout
        return result.stdout

    @contextmanager
    def entered(self):
        _artifact_repos_cache.clear()  # it goes by a run's id, which copies of a store share
        with chdir(self.folder), patch.dict(os.environ, self.environment):
            yield

    def teachback(self, *arguments, succeeds=True):
        """In this process, which has imported MLflow already."""
        with self.entered(), redirect_stdout(text := io.StringIO()), redirect_stderr(text):
            status = main(list(map(str, arguments)))
        assert (status == 0) == succeeds, text.getvalue()
        return text.getvalue()

    def lineage(self, *arguments):
        return json.loads(self.teachback("lineage", *arguments, "--json"))

    def locked(self, stage, path):
        outputs = YAML(typ="safe").load(self.folder / "dvc.lock")["stages"][stage]["outs"]
        return next(each["md5"] for each in outputs if each["path"] == f"outputs/{path}")

    def runs(self, experiment="runs", name=None):
        """Oldest first. A row of scores is named without its run's label."""
        found = self.client.get_experiment_by_name(f"{self.project} {experiment}")
        runs = self.client.search_runs([found.experiment_id]) if found else []
        return [x for x in reversed(runs) if name in (None, x.info.run_name.partition(" · ")[0])]

    def versions(self):
        """(stage, number): hash"""
        found = self.client.search_model_versions(f"name LIKE '{self.project}.%'")
        return {(x.name.partition(".")[2], int(x.version)): x.tags["dvc.md5"] for x in found}

    def aliases(self, stage="final-en-ha"):
        aliases = self.client.get_registered_model(f"{self.project}.{stage}").aliases
        return {alias: int(number) for alias, number in aliases.items()}

    def load(self, model, folder, **environment):
        """From another folder, as a program that knows only MLflow's address would."""
        import mlflow

        environment = self.environment | {"MLFLOW_TRACKING_URI": self.uri} | environment
        with chdir(folder), patch.dict(os.environ, environment):
            return mlflow.pyfunc.load_model(f"models:/{self.project}.{model}")


def datasets(run, context):
    return {
        each.dataset.name: each.dataset.digest
        for each in run.inputs.dataset_inputs
        if each.tags[0].value == context
    }
