import json

import boto3
import pytest
from botocore.exceptions import ClientError

from support.services import FOLDER, compose_config

SECRETS = {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b", "POSTGRES_PASSWORD": "c"}


def test_the_image_installs_the_versions_that_are_tested():
    pins = set((FOLDER / "requirements.txt").read_text().split())
    assert len(pins) == 3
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

    key, secret = services.credentials.values()
    assert buckets(key, secret) == {"mlflow", "dvc"}
    with pytest.raises(ClientError):
        buckets(key, "wrong")
