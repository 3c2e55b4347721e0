import json
import os
import subprocess
import sys

import boto3
import pytest
import requests
import sqlalchemy
from alembic import command
from alembic.script import ScriptDirectory
from botocore.exceptions import ClientError
from mlflow.store.db import utils as schema

from support.services import FOLDER, USER, compose_config

SECRETS = {
    "AWS_ACCESS_KEY_ID": "a",
    "AWS_SECRET_ACCESS_KEY": "b",
    "POSTGRES_PASSWORD": "c",
    "MLFLOW_TRACKING_PASSWORD": "d",
}


def test_the_image_installs_the_versions_that_are_tested():
    pins = set((FOLDER / "requirements.txt").read_text().split())
    assert len(pins) == 4
    assert pins < set((FOLDER.parent / "constraints.txt").read_text().split())


@pytest.mark.services
@pytest.mark.parametrize("missing", SECRETS)
def test_there_is_no_default_secret(missing):
    result = compose_config({key: value for key, value in SECRETS.items() if key != missing})
    assert result.returncode
    assert missing in result.stderr


@pytest.mark.services
def test_ports_are_published_on_loopback_only():
    services = json.loads(compose_config(SECRETS).stdout)["services"].values()
    assert {port["host_ip"] for each in services for port in each.get("ports", [])} == {"127.0.0.1"}


@pytest.mark.services
def test_s3_wants_the_credentials(services):
    def buckets(key, secret):
        s3 = boto3.client(
            "s3", endpoint_url=services.s3, aws_access_key_id=key, aws_secret_access_key=secret
        )
        return {each["Name"] for each in s3.list_buckets()["Buckets"]}

    key, secret, _ = services.credentials.values()
    assert buckets(key, secret) == {"mlflow", "dvc"}
    with pytest.raises(ClientError):
        buckets(key, "wrong")


@pytest.mark.services
def test_mlflow_wants_the_password_for_reading_and_for_writing(services):
    api, password = f"{services.mlflow}/api/2.0", services.credentials["MLFLOW_TRACKING_PASSWORD"]

    def statuses(login):
        model = {"name": "guarded"}
        return [
            requests.get(f"{api}/mlflow/experiments/get?experiment_id=0", auth=login).status_code,
            requests.get(f"{api}/mlflow-artifacts/artifacts", auth=login).status_code,
            requests.post(
                f"{api}/mlflow/registered-models/create", json=model, auth=login
            ).status_code,
        ]

    assert statuses(None) == statuses((USER, "a wrong password")) == [401] * 3
    assert statuses((USER, password)) == [200] * 3


def test_passwords_are_generated_once_and_kept_private(tmp_path):
    (file := tmp_path / ".env").write_text("POSTGRES_PASSWORD=earlier")

    def generate():
        subprocess.run(["sh", FOLDER / "secrets.sh", file], check=True)
        return dict(line.split("=") for line in file.read_text().splitlines())

    first = generate()
    assert first.keys() == {*SECRETS, "MLFLOW_TRACKING_USERNAME"}
    assert (first["POSTGRES_PASSWORD"], first["MLFLOW_TRACKING_USERNAME"]) == ("earlier", USER)
    assert len(first["MLFLOW_TRACKING_PASSWORD"]) == 32
    assert generate() == first
    assert file.stat().st_mode & 0o077 == 0


@pytest.mark.services
def test_an_earlier_mlflows_database_is_backed_up_and_migrated(services, monkeypatch):
    for key, value in services.database.items():
        monkeypatch.setenv(key, value)

    def engine(database):
        uri = f"postgresql+psycopg2:///{database}"
        return sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool)

    def sql(database, statement):
        with engine(database).connect().execution_options(isolation_level="AUTOCOMMIT") as session:
            result = session.exec_driver_sql(statement)
            return result.scalars().all() if result.returns_rows else None

    def migrate():
        program = "import serve; serve.migrate('postgresql+psycopg2:///old')"
        environment = os.environ | {"PYTHONPATH": str(FOLDER)}
        call = [sys.executable, "-BP", "-c", program]
        return subprocess.run(call, env=environment, capture_output=True, text=True)

    sql("postgres", "CREATE DATABASE old")
    config = schema._get_alembic_config("postgresql+psycopg2:///old")
    head, *_, earlier = [x.revision for x in ScriptDirectory.from_config(config).walk_revisions()][
        :4
    ]
    schema.InitialBase.metadata.create_all(engine("old"))
    with engine("old").begin() as config.attributes["connection"]:
        command.upgrade(config, earlier)
    sql("old", "INSERT INTO experiments (name, lifecycle_stage) VALUES ('hausa', 'active')")

    assert migrate().returncode == 0

    for database, revision in (("old", head), (f"old_backup_{earlier}", earlier)):
        assert sql(database, "SELECT version_num FROM alembic_version") == [revision]
        assert sql(database, "SELECT name FROM experiments") == ["hausa"]
    sql("old", "UPDATE alembic_version SET version_num = 'later'")
    assert "a later MLflow wrote the database old" in migrate().stderr
