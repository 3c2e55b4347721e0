"""Prepares the buckets and the database, and then becomes MLflow's server, behind a password."""

import os
import secrets
import subprocess
import sys
import time
from importlib.resources import files
from pathlib import Path

import boto3
import sqlalchemy
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from botocore.exceptions import BotoCoreError, ClientError

SECONDS_FOR_S3_TO_START = 60
MLFLOW = [sys.executable, "-P", "-m", "mlflow"]
DEFAULTS = {
    # With no address, libpq takes it from PGHOST, PGUSER and PGPASSWORD, which need no quoting.
    "MLFLOW_BACKEND_STORE_URI": "postgresql+psycopg2://",
    "MLFLOW_AUTH_CONFIG_PATH": str(Path(__file__).resolve().with_name("auth.ini")),
    "MLFLOW_FLASK_SERVER_SECRET_KEY": secrets.token_hex(32),  # it only signs the UI's forms
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def create_buckets(names: list[str]) -> None:
    s3 = boto3.client("s3", endpoint_url=os.environ.get("MLFLOW_S3_ENDPOINT_URL"))
    deadline = time.monotonic() + SECONDS_FOR_S3_TO_START
    while True:
        try:
            for name in set(names) - {each["Name"] for each in s3.list_buckets()["Buckets"]}:
                s3.create_bucket(Bucket=name)
            return
        except (BotoCoreError, ClientError) as error:
            if time.monotonic() > deadline:
                sys.exit(f"error: cannot create the buckets {', '.join(names)}: {error}")
            time.sleep(1)


def migrate(uri: str) -> None:
    """Copies a database that an earlier MLflow wrote, and then upgrades the original."""
    engine = sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool)
    with engine.connect() as connection:
        found = MigrationContext.configure(connection).get_current_revision()
        name = connection.scalar(sqlalchemy.text("SELECT current_database()"))
    migrations = ScriptDirectory(str(files("mlflow") / "store" / "db_migrations"))
    if found in (None, migrations.get_current_head()):
        return
    if found not in {each.revision for each in migrations.walk_revisions()}:
        sys.exit(f"error: a later MLflow wrote the database {name}; go back to that version")

    backup, quoted = f"{name}_backup_{found}", engine.dialect.identifier_preparer.quote
    # PostgreSQL copies only a database that nobody is connected to.
    outside = sqlalchemy.create_engine(
        engine.url.set(database="postgres"), isolation_level="AUTOCOMMIT"
    )
    with outside.connect() as connection:
        names = connection.scalars(sqlalchemy.text("SELECT datname FROM pg_database")).all()
        if backup not in names:  # one from an upgrade that failed is the better copy
            connection.exec_driver_sql(f"CREATE DATABASE {quoted(backup)} TEMPLATE {quoted(name)}")
    print(f"Upgrading the database {name}. It is backed up as {backup}.", flush=True)
    if subprocess.run([*MLFLOW, "db", "upgrade", uri]).returncode:
        sys.exit(f"error: the upgrade failed; the database {backup} is as {name} was before it")


if __name__ == "__main__":
    os.environ.update(DEFAULTS | os.environ)
    if buckets := os.environ.get("BUCKETS", "").split():
        create_buckets(buckets)
    migrate(os.environ["MLFLOW_BACKEND_STORE_URI"])
    os.execv(sys.executable, [*MLFLOW, "server", "--app-name", "basic-auth"])
