"""`teachback submit`, before a stand-in for KFP's API."""

import pytest

from support.kfp_api import kfp_api
from support.submitting import new_setting
from support.workspaces import edit_params

pytestmark = pytest.mark.services
BASELINE = "baseline-en-ha"


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr("teachback.kubeflow.client.run_status.SECONDS_BETWEEN_LOOKS", 0)


def test_a_variant_runs_on_an_earlier_kfp_and_follow_shows_its_stages(services, tmp_path):
    variants = {"no-kd": {"distillation.enabled": False, "baseline.training.updates": 3}}
    setting = new_setting(services, tmp_path, variants=variants, **{"training.seed": [1, 2]})
    states = ["RUNNING", "FAILED"]

    def look(api):
        if len(states) == 1:
            setting.run_of(api).run(BASELINE)
        return states.pop(0), {"train-baseline(0)": "RUNNING"}

    flags = ("--follow", "--variant", "no-kd", "--seed", 2)
    output, api = setting.submit(*flags, look=look, tag="2.17.0", succeeds=False)

    assert "but not one that failed or was pre-empted" in output
    assert "split-en-ha: cached" in output
    assert output.index(f"{BASELINE}: running") < output.index(f"{BASELINE}: done")
    assert "train-baseline" not in output
    assert "the run ended as FAILED" in output
    (settings,) = (each.data.params for each in setting.laptop.runs(name=BASELINE))
    assert (settings["training.updates"], settings["training.seed"]) == ("3", "2")
    overruled = setting.cluster(api.spec, overrides="baseline.training.updates: 4")
    assert "the variant no-kd sets baseline.training.updates itself" in overruled.failure("check")


def test_a_run_starts_the_next_which_goes_on_from_its_results(services, tmp_path):
    changes = {"cluster.max_tasks_per_run": 3, "tracking.enabled": False}
    setting = new_setting(services, tmp_path, **changes)
    first = setting.run_of(setting.submit()[1])
    setting.secrets["teachback"]["TEACHBACK_KFP_HOST"] = "http://127.0.0.1:1"
    assert "Pods take KFP's address from TEACHBACK_KFP_HOST" in first.failure("check")

    with kfp_api() as api:
        api.look, api.token = lambda: ("RUNNING", {}), None
        setting.secrets["teachback"]["TEACHBACK_KFP_HOST"] = api.address
        first.run()
    second = setting.cluster(api.spec)
    task = next(name for name, parents in api.spec.waits.items() if parents == ["take-over"])

    assert len(api.spec.tasks) == 3 + 2
    assert first.spec.tasks.keys() & api.spec.tasks.keys() == {"hand-over"}
    assert second.run(task).executed == set(api.spec.stages(task))


def test_refusals_are_explained(services, tmp_path):
    setting = new_setting(services, tmp_path)
    with kfp_api() as api:
        refusal = setting.laptop.teachback("submit", "--host", api.address, succeeds=False)
    assert "answered 401: User identity is empty; check the token" in refusal
    assert "cannot reach" in setting.laptop.teachback(
        "submit", "--host", api.address, succeeds=False
    )
    assert "say where KFP is" in setting.laptop.teachback("submit", succeeds=False)
    assert "needs KFP 2.16" in setting.submit(tag="2.5.0", succeeds=False)[0]
    edit_params(setting.laptop.folder, {"cluster.service_account": "teachback-runner"})
    assert "ALLOWEDSERVICEACCOUNTS" in setting.submit("--check", succeeds=False)[0]


def checked(setting, succeeds):
    """The lines of `submit --check`, by their titles."""

    def look(api):
        run = setting.run_of(api).run(succeeds=succeeds)
        nodes = {
            key: run.states[name] for key, name in api.spec.names.items() if name in run.states
        }
        return "SUCCEEDED" if succeeds else "FAILED", nodes

    output, _ = setting.submit("--check", look=look, succeeds=succeeds)
    assert not any(x in output for k, x in setting.laptop.environment.items() if "SECRET" in k)
    return dict(line.split(": ", 1) for line in output.splitlines())


def test_check_passes_a_cluster_that_works_and_says_what_to_mend_in_one_that_does_not(
    services, tmp_path
):
    setting = new_setting(services, tmp_path)
    found = checked(setting, succeeds=True)
    assert all(found[x].startswith("ok, ") for x in ("image", "Secrets", "DVC remote", "MLflow"))

    edit_params(setting.laptop.folder, {"cluster.pods.training.gpus": 64})
    del setting.secrets["teachback"]["MLFLOW_TRACKING_PASSWORD"]
    found = checked(setting, succeeds=False)
    assert found["DVC remote"].startswith("ok")
    assert "the pod lacks MLFLOW_TRACKING_PASSWORD" in found["Secrets"]
    assert found["MLflow"].startswith("failed")
    assert "of the pod's 64 GPUs; build the image for CUDA" in found[f"pod for {BASELINE}"]

    edit_params(setting.laptop.folder, {"cluster.pods": {}, "tracking.enabled": False})
    setting.secrets["teachback"]["AWS_SECRET_ACCESS_KEY"] = "wrong"
    assert "check the Secret's AWS keys" in checked(setting, succeeds=False)["DVC remote"]


def test_check_gives_up_on_a_pod_that_never_starts(services, tmp_path, monkeypatch):
    monkeypatch.setattr("teachback.kubeflow.client.cluster_check.MOST_SECONDS", 0)
    output, api = new_setting(services, tmp_path).submit(
        "--check", look=lambda _: ("RUNNING", {"probe-image": "RUNNING"}), succeeds=False
    )
    assert "check that the cluster can pull cluster.image" in output
    assert api.was_stopped
