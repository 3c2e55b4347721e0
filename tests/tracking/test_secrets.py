import pytest

from teachback.config.secrets import without_secrets
from teachback.pipeline.dvc.objects import Store


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("postgresql+psycopg2://me:p@ss@db:5432/x", "postgresql+psycopg2://me:***@db:5432/x"),
        ("see https://token@example.org/a.txt now", "see https://***@example.org/a.txt now"),
        ('"https://example.org/a.txt?sig=1&b=2"', '"https://example.org/a.txt?***"'),
        ("ssh://me@example.org:22/store", "ssh://me@example.org:22/store"),
        ("http://127.0.0.1:5000/#/models", "http://127.0.0.1:5000/#/models"),
    ],
)
def test_passwords_tokens_and_signatures_are_hidden(text, expected):
    assert without_secrets(text) == expected


def test_a_remote_is_shared_without_its_keys():
    options = {"endpointurl": "http://s3:8333", "secret_access_key": "x", "access_key_id": "y"}
    assert Store("s3://dvc", options).shareable() == Store(
        "s3://dvc", {"endpointurl": "http://s3:8333"}
    )
