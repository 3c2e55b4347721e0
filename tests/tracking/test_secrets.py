import json
import re

import pytest

from support.workspaces import checked, make_workspace
from teachback.config.secrets import has_password, refuse_secrets, without_secrets
from teachback.errors import UserError
from teachback.pipeline.dvc.objects import Store
from teachback.pipeline.workspace.pins import Pin, read_pins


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
        ("a.org/s/pLumTree4orchard/download", "a.org/s/${A_ORG_SHARE}/download"),
        ("a.org/index.php/s/aBcdefghijklmno", "a.org/index.php/s/${A_ORG_SHARE}"),
        ("a.org/scl/fi/k2mmvbxqwe7rtz/a.tsv?dl=1", "a.org/scl/fi/${A_ORG_SHARE}/a.tsv?dl=1"),
        (
            "a.org/uc?export=download&id=1xQ7-mB2_vK9zRt4Lw",
            "a.org/uc?export=download&id=${A_ORG_SHARE}",
        ),
        ("a.org/:x:/g/me/EaB3xT9kQ2mZp7Lr?e=Ab3xYz", "a.org/:x:/g/me/${A_ORG_SHARE}?e=${A_ORG_E}"),
        ("a.org/static/x8k2m9qv4b7n1c5z.csv", "a.org/static/${A_ORG_SHARE}.csv"),
        ("a.org/me/00112233445566778899aabbccddeeff/raw", "a.org/me/${A_ORG_SHARE}/raw"),
        (
            "me:pass@a.org/s/pLumTree4orchard#public",
            "me:${A_ORG_PASSWORD}@a.org/s/pLumTree4orchard#public",
        ),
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
        "https://a.org/OPUS-MultiCCAligned/v2021-07-22/WMT21DevSetV2.en-ha.txt.zip",
        "https://a.org/share/parallel-corpora/AfricanLanguagesParallelCorpusForTranslation2023.tsv",
        "https://a.org/me/corpus/3f786850e387550fdab836ed7e6dc881de23001b/train.tsv",
        "https://a.org/s/pLumTree4orchard/download?e=Ab3xYz#public",
        "http://kfp:8080/#/runs/details/c7e34fa7-7629-43c2-bd6d-19b32bf64f61",
        "s3://bucket/x8k2m9qv4b7n1c5z",
        "models:/hausa.final-en-ha@champion",
    ],
)
def test_an_ordinary_address_is_not_taken_for_a_secret(url):
    assert not has_password(url)


def test_each_secret_of_a_host_gets_a_variable_of_its_own():
    tokens = {"old": "${A_ORG_SHARE}", "a": "pLumTree4orchard", "b": "figTree5orchard"}
    params = {key: f"https://a.org/s/{token}" for key, token in tokens.items()}
    with pytest.raises(UserError) as raised:
        refuse_secrets(params | {"again": params["a"]}, "params.yaml")
    assert re.findall(r"(\w+): .*\{A_ORG_SHARE_(\d)", str(raised.value)) == [
        ("a", "2"),
        ("b", "3"),
        ("again", "2"),
    ]


def test_a_share_link_that_an_earlier_release_pinned_leaves_the_pins_and_stays_pinned(
    tmp_path, monkeypatch
):
    link, changed = "https://a.org/s/pLumTree4orchard", "https://a.org/s/${SHARE}"
    folder = make_workspace(tmp_path / "workspace", changes={"data.monolingual.ha": changed})
    pins = {link: {"hash": "a" * 64}, "https://a.org/s/figTree5orchard": {"hash": "b" * 64}}
    (folder / "sources.lock").write_text(json.dumps({"pins": pins}))
    monkeypatch.setenv("SHARE", "pLumTree4orchard")

    checked(folder)

    monkeypatch.chdir(folder)
    assert read_pins() == {changed: Pin(hash="a" * 64)}


def test_a_remote_is_shared_without_its_keys():
    options = {"endpointurl": "http://s3:8333", "secret_access_key": "x", "access_key_id": "y"}
    assert Store("s3://dvc", options).shareable() == Store(
        "s3://dvc", {"endpointurl": "http://s3:8333"}
    )
