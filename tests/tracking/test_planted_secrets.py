"""A secret is given in every way there is. None may reach a file, a record or a message."""

import json
import re
import subprocess
from base64 import b64encode
from dataclasses import replace

from support import toy
from support.workspaces import edit_params

SECRET, SHARE_LINK = "planted5ecret", "planted5ecret-share"
# The user's own files, in which they gave the secrets.
GIVEN_IN = {".dvc/config.local", ".git/config", "netrc"}
ONLY_BASELINES = {
    "language_id.default": "none",
    "training.updates": 400,
    "training.validate_every": 200,
    "student.training.updates": 1,
    "selection.final": "baseline",
    **{
        f"{step}.enabled": False
        for step in ("multilingual", "back_translation", "distillation", "combination")
    },
}


def files_with(text, folder):
    # An Authorization header holds its password in Base64.
    forms = [text.encode(), b64encode(f"me:{text}".encode())[:16]]
    files = (path for path in folder.rglob("*") if path.is_file())
    found = (path for path in files if any(form in path.read_bytes() for form in forms))
    return {path.relative_to(folder).as_posix() for path in found}


def with_login(url, password):
    return url.replace("//", f"//me:{password}@")


def serve_sources(server, folder):
    """Returns the settings that name them."""

    def table(part):
        rows = toy.rows(["en", "ha"], 200 if part == "train" else 24, seed=part)
        return "".join(f"{en}\t{ha}\n" for en, ha in rows).encode()

    server.files |= {
        f"/s/{SHARE_LINK}/bitext.tsv": table("train"),
        f"/s/{SHARE_LINK}": table("train"),
        f"/s/{SHARE_LINK}/download": table("train"),
        f"/dev.tsv?token={SECRET}-token": table("dev"),
        "/test.tsv": table("test"),
    }
    server.logins[f"/s/{SHARE_LINK}/bitext.tsv"] = f"me:{SECRET}-password"
    server.logins["/test.tsv"] = f"me:{SECRET}-netrc"
    (folder / "netrc").write_text(f"machine localhost login me password {SECRET}-netrc\n")
    return {
        "data.pairs.en-ha.train": [
            with_login(server.url, "${PASSWORD}") + "/s/${SHARE}/bitext.tsv",
            {"path": server.url + "/s/${SHARE}", "format": "tsv"},
            {"path": server.url + "/s/${SHARE}/download", "format": "tsv", "name": "Our news"},
        ],
        "data.pairs.en-ha.dev": server.url + "/dev.tsv?token=${TOKEN}",
        "data.pairs.en-ha.test": server.url.replace("127.0.0.1", "localhost") + "/test.tsv",
    }


def test_no_secret_reaches_a_file_a_record_or_a_message(new_workspace, servers, server, tmp_path):
    workspace = new_workspace(folder := tmp_path / "workspace", **ONLY_BASELINES)
    variables = "PASSWORD SHARE TOKEN HF_TOKEN TEACHBACK_KFP_TOKEN".split()
    own_servers = "AWS_SECRET_ACCESS_KEY MLFLOW_TRACKING_PASSWORD MLFLOW_TRACKING_TOKEN".split()
    environment = {x: f"{SECRET}-{x.lower()}" for x in variables + ([] if servers else own_servers)}
    environment |= {"NETRC": str(folder / "netrc"), "no_proxy": "127.0.0.1,localhost"}
    environment |= {"https_proxy": with_login(server.url, SECRET)}
    secrets, keys = [SECRET], f"access_key_id = me\nsecret_access_key = {SECRET}-s3\n"
    if servers:
        given = servers.credentials
        secrets += [given["AWS_SECRET_ACCESS_KEY"], password := given["MLFLOW_TRACKING_PASSWORD"]]
        environment["MLFLOW_TRACKING_URI"] = servers.mlflow.replace(
            "//", f"//teachback:{password}@"
        )
        keys = f"access_key_id = {given['AWS_ACCESS_KEY_ID']}\nsecret_access_key = {secrets[1]}\n"
    workspace = replace(workspace, environment=workspace.environment | environment)
    (folder / ".dvc/config.local").write_text(
        f"[core]\nremote = store\n['remote \"store\"']\nurl = s3://dvc/{workspace.project}\n"
        f"endpointurl = {servers.s3 if servers else server.url}\n{keys}"
        f"['remote \"web\"']\nurl = {with_login(server.url, SECRET)}/store\npassword = {SECRET}\n"
    )
    origin = ["git", "remote", "add", "origin", with_login(server.url, SECRET)]
    subprocess.run(origin, cwd=folder, check=True)
    sources, said = serve_sources(server, folder), []

    def refused(*command, **more):
        changed = replace(workspace, environment=workspace.environment | more)
        said.append(changed.teachback(*command, succeeds=False))
        return said[-1]

    params = (folder / "params.yaml").read_text()
    for key in ("data.monolingual.ha", "language_id.fasttext_model", "cluster.host"):
        edit_params(folder, {key: with_login(server.url, SECRET)})
        assert "password or token" in refused("run")
        assert "password or token" in refused("compile")
        (folder / "params.yaml").write_text(params)
    for link in (f"{server.url}/?sig={SECRET}", f"{server.url}/s/{SHARE_LINK}/download"):
        edit_params(folder, {"variants.more": {"data.monolingual.ha": link}})
        assert "password or token" in refused("plan")
    (folder / "params.yaml").write_text(params)

    edit_params(folder, sources | {"cluster.secrets.teachback": variables + own_servers})
    workspace.teachback("plan")
    wrong = replace(workspace, environment=workspace.environment | {"PASSWORD": f"{SECRET}-wrong"})
    said.append(wrong.call("dvc", "repro", "ingest-en-ha-train", succeeds=False))
    assert "401" in said[-1]
    said.append(workspace.call("teachback", "run"))
    for command in (
        ["publish"],
        ["compile", "--components", "components"],
        ["export", "exported"],
        ["lineage", "final/en-ha"],
        ["lineage", "final/en-ha", "--json"],
    ):
        said.append(workspace.teachback(*command))
    assert "MLflow" in refused("publish", MLFLOW_TRACKING_URI=with_login(server.url, SECRET))
    refused("submit", "--host", server.url, "--token", SECRET)
    refused("submit", "--host", with_login(server.url, SECRET))

    records = [x for name in ("runs", "scores") for x in workspace.runs(name)]
    records += workspace.client.search_model_versions(f"name LIKE '{workspace.project}.%'")
    assert len(records) > 10
    assert files_with(SECRET, folder) == GIVEN_IN
    for secret in secrets:
        assert files_with(secret, folder) <= GIVEN_IN
        assert not [text for text in (*said, *map(str, records)) if secret in text]

    card = (folder / "exported/README.md").read_text()
    names = ["bitext.tsv", "a download", "Our news"]
    assert re.findall(r"train, source \d \| (.+?) \|", card) == names
    lineage = json.loads((folder / "exported/lineage.json").read_bytes())
    assert {*names, "dev.tsv"} <= {source["origin"] for source in lineage["sources"]}
