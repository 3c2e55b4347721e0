"""Creates the buckets that BUCKETS names, if they are missing, and becomes MLflow's server."""

import os
import sys
import time

import boto3
from botocore.exceptions import BotoCoreError, ClientError

SECONDS_FOR_S3_TO_START = 60
DEFAULTS = {
    # With no address, libpq takes it from PGHOST, PGUSER and PGPASSWORD, which need no quoting.
    "MLFLOW_BACKEND_STORE_URI": "postgresql+psycopg2://",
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


if __name__ == "__main__":
    os.environ.update(DEFAULTS | os.environ)
    if buckets := os.environ.get("BUCKETS", "").split():
        create_buckets(buckets)
    os.execv(sys.executable, [sys.executable, "-P", "-m", "mlflow", "server"])
