"""How `submit` reaches KFP, and how a task gets its Secrets."""

import ssl
import subprocess

import pytest

from support.events import Listener
from support.kfp_api import TOKEN, kfp_api
from teachback.errors import UserError
from teachback.kubeflow.client.kfp_api import Kubeflow, parse_cron
from teachback.kubeflow.secrets import PREFIX, adopt_secrets


@pytest.mark.parametrize("is_behind_ui", [True, False])
@pytest.mark.parametrize(
    ("tag", "warning"),
    [
        ("2.16.1", "not one whose pod was deleted"),
        ("2.17.0", "not one that failed"),
        ("2.18.0", ""),
    ],
)
def test_the_api_servers_version_is_read_at_either_address(is_behind_ui, tag, warning):
    with kfp_api(tag, is_behind_ui) as api:
        version = Kubeflow(api.address, "team", TOKEN).version(events := Listener())
    assert str(version) == tag[:4]
    assert [warning in each for each in events.warnings] == ([True] if warning else [])


def test_a_ui_that_has_not_heard_from_its_api_server_is_not_taken_for_an_old_kfp():
    with kfp_api(None) as api, pytest.raises(UserError, match="cannot reach its API server"):
        Kubeflow(api.address, "team", TOKEN)


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_a_private_authority_is_trusted_once_it_is_named(variable, tmp_path, monkeypatch):
    command = """openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key
        -out certificate -subj /CN=kfp -addext subjectAltName=IP:127.0.0.1"""
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    monkeypatch.delenv("REQUESTS_CA_BUNDLE", raising=False)
    with kfp_api(tls=tls) as api:
        with pytest.raises(UserError, match="CERTIFICATE_VERIFY_FAILED"):
            Kubeflow(api.address, "team", TOKEN)
        monkeypatch.setenv(variable, str(tmp_path / "certificate"))
        assert Kubeflow(api.address, "team", TOKEN).experiment("mt") == "1"


@pytest.mark.parametrize("variable", ["TEACHBACK_KFP_TOKEN_COMMAND", "KF_PIPELINES_SA_TOKEN_PATH"])
def test_a_token_is_renewed_while_a_command_runs(variable, tmp_path, monkeypatch):
    monkeypatch.setattr("teachback.kubeflow.client.tokens.SECONDS_BETWEEN_RENEWALS", 0)
    (file := tmp_path / "my token").write_text(f"{TOKEN}\n")
    monkeypatch.setenv(variable, f"cat '{file}'" if "COMMAND" in variable else str(file))
    with kfp_api() as api:
        kubeflow, api.token = Kubeflow(api.address, "team", None), "renewed"
        with pytest.raises(UserError, match="answered 401"):
            kubeflow.experiment("mt")
        file.write_text("renewed")
        assert kubeflow.experiment("mt") == "1"
        file.unlink()
        with pytest.raises(UserError, match=variable):
            kubeflow.experiment("mt")


def test_a_schedule_is_read_as_crontab_reads_it():
    assert parse_cron(" 30  2 * * 1") == "0 30 2 * * 1"
    with pytest.raises(UserError, match="five fields"):
        parse_cron("every day")


def test_a_secret_is_never_mixed_with_the_clusters_own_credentials():
    clusters = {"AWS_ACCESS_KEY_ID": "theirs", "AWS_SESSION_TOKEN": "theirs", "AWS_REGION": "eu"}
    clusters |= {"MLFLOW_TRACKING_URI": "http://theirs", "MLFLOW_TRACKING_TOKEN": "theirs"}
    ours = {"AWS_ACCESS_KEY_ID": "ours", "MLFLOW_TRACKING_URI": "http://ours"}

    adopt_secrets(alone := dict(clusters))
    adopt_secrets(both := clusters | {PREFIX + name: value for name, value in ours.items()})

    assert alone == clusters
    assert both == ours | {"AWS_REGION": "eu"}
