import pytest

from teachback.config.secrets import has_password, refuse_secrets, without_secrets
from teachback.errors import UserError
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


@pytest.mark.parametrize(
    ("given", "instead"),
    [
        ("me:p@ss@a.org/x", "me:${A_ORG_PASSWORD}@a.org/x"),
        ("me:pa/s#s@a.org:8443/x", "me:${A_ORG_PASSWORD}@a.org:8443/x"),
        ("me@mail.org:pass@a.org/x", "me@mail.org:${A_ORG_PASSWORD}@a.org/x"),
        ("me:1234@10.0.0.1/x", "me:${HOST_10_0_0_1_PASSWORD}@10.0.0.1/x"),
        ("t0ken@a.org/{lang}.txt", "${A_ORG_TOKEN}@a.org/{lang}.txt"),
        ("t0ken:@a.org/x", "${A_ORG_TOKEN}:@a.org/x"),
        ("a.org/x?id=7&access_token=abc", "a.org/x?id=7&access_token=${A_ORG_ACCESS_TOKEN}"),
        ("a.org/x?sv=2&sig=a%2Fb&se=3", "a.org/x?sv=2&sig=${A_ORG_SIG}&se=3"),
        ("a.org/x?X-Amz-Signature=1f", "a.org/x?X-Amz-Signature=${A_ORG_X_AMZ_SIGNATURE}"),
        ("a.org/x?rlkey=q8w7e6r5t4y3u2&dl=1", "a.org/x?rlkey=${A_ORG_RLKEY}&dl=1"),
    ],
)
def test_a_secret_in_params_is_refused_with_the_line_to_write(given, instead):
    def params(address):
        return {"variants": {"more": {"data.monolingual.ha": ["a.txt", f"https://{address}"]}}}

    with pytest.raises(UserError) as raised:
        refuse_secrets(params(given), "params.yaml")
    assert f'variants.more.data.monolingual.ha.2: "https://{instead}"\n' in str(raised.value)
    refuse_secrets(params(instead), "params.yaml")


@pytest.mark.parametrize(
    "url",
    [
        "https://a.org/download.php?f=Tatoeba/en-ha.txt.zip&language_code=ha&author=me",
        "https://a.org/get?key=corpora/2024/train.tsv",
        "https://a.org:8443/corpus@2024/train.tsv",
        "https://a.org/@someone/a:b@c.tsv?$format=csv",
        "http://[::1]:8000/a@b",
        "models:/hausa.final-en-ha@champion",
    ],
)
def test_an_ordinary_address_is_not_taken_for_a_secret(url):
    assert not has_password(url)


def test_a_remote_is_shared_without_its_keys():
    options = {"endpointurl": "http://s3:8333", "secret_access_key": "x", "access_key_id": "y"}
    assert Store("s3://dvc", options).shareable() == Store(
        "s3://dvc", {"endpointurl": "http://s3:8333"}
    )
