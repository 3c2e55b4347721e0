"""The compiled pipeline's own commands, against real S3 and MLflow servers."""

import re
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import pytest
from ruamel.yaml import YAML

from support import toy
from support.cluster import ClusterRun, Spec, start_fork_server
from support.kfp_api import RUN_ID, TOKEN, kfp_api
from support.processes import wait_until
from support.tracking import Workspace
from support.workspaces import edit_params, make_workspace, stages_run
from teachback.files import file_digest
from teachback.kubeflow.remote.lease import lease
from teachback.kubeflow.remote.store import Remote
from teachback.pipeline.dvc.objects import Store, object_path

BASELINE = "baseline-en-ha"
AWKWARD_NAME = "it's $HOME ɗaya.txt"
# Dies as it is about to upload its third file.
DIES_IN_UPLOAD = """
import itertools, os, signal
from teachback.cli.main import main
from teachback.kubeflow.remote.store import Remote

real, calls = Remote.upload, itertools.count(1)

def upload(self, path, file):
    if path.startswith("files/") and next(calls) == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    real(self, path, file)

Remote.upload = upload
main()
"""


@dataclass(frozen=True)
class Setting:
    laptop: Workspace
    secrets: dict
    remote: Remote
    folder: Path

    def cluster(self, spec, **parameters):
        return ClusterRun(spec, self.folder, self.secrets, **parameters)

    def submit(self, *flags, states=(), succeeds=True):
        """Returns the output, what KFP was sent, and a run of that."""
        with kfp_api() as api:
            api.states += states
            arguments = ("submit", "--host", api.address, "--namespace", "team", "--token", TOKEN)
            output = self.laptop.teachback(*arguments, *flags, succeeds=succeeds)
        return output, api, self.cluster(api.spec, **api.run.runtime_config.parameters)


def new_setting(services, folder, **changes):
    start_fork_server()
    project = f"p{uuid4().hex[:8]}"
    changes = {
        "data.pairs.en-ha.directions": ["en-ha"],
        "data.pairs.en-ha.dev": None,
        "data.pairs.en-ha.test": None,
        "data.monolingual.ha": AWKWARD_NAME,
        "language_id.default": "none",
        "multilingual.objectives": ["mt-dae"],
        "student.kd_ratios": [1],
        "back_translation.shards": 2,
        "runtime.parallel_stages": 2,
        "tracking": {"project": project},
        **changes,
    }
    laptop = make_workspace(folder / "laptop", monolingual=["ha"], changes=changes)
    (laptop / "corpus/mono/ha.txt").rename(laptop / AWKWARD_NAME)
    with (laptop / ".dvc/config").open("a") as config:
        config.write(
            f"['remote \"s3\"']\n url = s3://dvc/{project}\n endpointurl = {services.s3}\n"
        )
    (laptop / ".dvc/config.local").write_text("[core]\n remote = s3\n")
    environment = {"MLFLOW_TRACKING_URI": services.mlflow, **services.credentials}
    options = {
        key.removeprefix("AWS_").lower(): value for key, value in services.credentials.items()
    }
    remote = Remote(Store(f"s3://dvc/{project}", {"endpointurl": services.s3, **options}))
    return Setting(Workspace(laptop, environment), {"teachback": environment}, remote, folder)


@pytest.fixture(scope="module")
def finished(services, tmp_path_factory):
    """The whole recipe, submitted with a change made in KFP's UI, and run to its end."""
    setting = new_setting(services, tmp_path_factory.mktemp("pods"))
    output, api, _ = setting.submit("--label", "on the cluster")
    parameters = api.run.runtime_config.parameters | {"overrides": "training.seed: 5"}
    run = setting.cluster(api.spec, **parameters)
    run.is_forked = False
    run.run("teacher-bt1")
    versions_meanwhile = setting.laptop.versions()
    return setting, output, api, run.run(), versions_meanwhile


@pytest.mark.slow
def test_submit_sends_kfp_a_run_and_no_secret(finished, services):
    setting, output, api, run, _ = finished
    assert (api.experiment.display_name, api.experiment.namespace) == (
        setting.laptop.project,
        "team",
    )
    assert api.run.service_account == "teachback-runner"
    assert f"{api.address}/#/runs/details/{RUN_ID}" in output
    assert stages_run(output) == {"ingest-en-ha-train", "ingest-ha-monolingual", "split-en-ha"}
    assert run.executed == set(api.spec.tasks) - {"check", "publish", *stages_run(output)}
    everything = f"{api.run} {output} {run.logs} {setting.laptop.runs()}"
    assert not any(secret in everything for secret in [TOKEN, *services.credentials.values()])
    assert "warning: MLflow" not in everything


@pytest.mark.slow
def test_a_training_task_registers_its_model_and_says_so_to_kfp(finished):
    setting, _, _, run, versions_meanwhile = finished
    laptop, metadata = setting.laptop, run.metadata("teacher-bt1")
    assert metadata["mlflow_model_uri"] == f"models:/{laptop.project}.teacher-bt1/1"
    assert versions_meanwhile["teacher-bt1", 1] == metadata["dvc_md5"]
    assert 0 <= run.metadata("evaluate-final")["test/bleu/en-ha"] <= 100
    (parent,) = (x for x in laptop.runs() if x.data.tags["teachback.kind"] == "pipeline")
    assert parent.info.run_name.endswith("on the cluster")
    assert len(laptop.runs()) == len(run.spec.tasks) - 1
    assert {each.info.status for each in laptop.runs()} == {"FINISHED"}
    assert len(laptop.load("final-en-ha@champion", setting.folder).predict(["red dog"])) == 1


@pytest.mark.slow
def test_after_pull_dvc_has_nothing_to_do_and_edits_are_not_overwritten_unasked(finished, tmp_path):
    setting, _, _, run, _ = finished
    laptop = Workspace(
        shutil.copytree(setting.laptop.folder, tmp_path / "copy"), setting.laptop.environment
    )
    params, runs_before = laptop.folder / "params.yaml", len(laptop.runs())
    submitted = params.read_text()
    assert run.metadata("publish")["name"] in laptop.teachback("pull")
    assert "has not finished" in laptop.teachback("pull", "another", succeeds=False)

    edit_params(laptop.folder, {"training.updates": 99})
    assert "your changes to params.yaml" in laptop.teachback("pull", RUN_ID, succeeds=False)
    assert "99" in params.read_text()
    params.write_text(submitted)
    assert "test BLEU" in laptop.teachback("pull", RUN_ID)

    assert YAML(typ="safe").load(params)["training"]["seed"] == 5
    assert stages_run(laptop.call("dvc", "repro")) == set()
    assert len(laptop.runs()) == runs_before
    model = laptop.lineage(f"models:/{laptop.project}.teacher-bt1/1")
    assert model["run"]["label"] == "on the cluster"

    (summary := laptop.folder / "reports/summary.txt").unlink()
    summary.write_text("my notes")
    edit_params(laptop.folder, {"training.updates": 99})
    assert "reports/summary.txt" in laptop.teachback("pull", RUN_ID, succeeds=False)
    laptop.teachback("pull", RUN_ID, "--force")
    assert "test BLEU" in summary.read_text()
    assert "99" in (laptop.folder / "params.before-pull.yaml").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"overrides": "student.kd_ratios: [1, 2]"}, "such as student-en-ha-kd2"),
        ({"overrides": "cluster.pods.default.cpu: 9"}, "`cluster` is fixed"),
        ({"overrides": "training.sed: 2"}, "did you mean seed?"),
        ({"code": "0" * 20}, "the image has other teachback code"),
    ],
)
def test_the_first_task_refuses_what_cannot_work(finished, parameters, message):
    setting, _, api, _, _ = finished
    assert message in setting.cluster(api.spec, **parameters).failure("check")


@pytest.mark.slow
def test_after_a_local_run_every_task_is_a_hit_and_new_text_never_is(services, tmp_path):
    setting = new_setting(services, tmp_path)
    laptop = setting.laptop
    laptop.call("teachback", "run")
    laptop.call("dvc", "push", "--run-cache")
    laptop.teachback("compile")
    versions = laptop.versions()
    # If a task fetched any corpus or model, it would find it damaged.
    cache, data = laptop.folder / ".dvc/cache", {}
    for path in (laptop.folder / "outputs").glob("*/**/*"):
        if path.is_file() and "records" not in path.parts:
            data[object_path(file_digest(path, "md5"))] = path
    for path in data:
        assert (cache / path).exists()
        setting.remote.write(path, b"damaged")

    run = setting.cluster(Spec((laptop.folder / "pipeline.yaml").read_text())).run()

    assert run.executed == set()
    assert run.metadata("publish")["run"] == laptop.lineage()[0]["id"]
    assert laptop.versions() == versions

    for path, file in data.items():
        setting.remote.write(path, file.read_bytes())
    toy.write(laptop.folder / AWKWARD_NAME, toy.lines("ha", 50, seed="new"))
    _, _, changed = setting.submit()
    changed.run("prepare-ha", "prepare-en-ha")
    assert changed.executed == {"prepare-ha"}
    assert changed.metadata("prepare-ha") != run.metadata("prepare-ha")


@pytest.mark.slow
def test_kills_and_a_simultaneous_run_leave_one_right_model(services, tmp_path):
    training = {"training.updates": 400, "training.validate_every": 20, "training.patience": None}
    setting = new_setting(services, tmp_path, **training, **{"runtime.save_every_seconds": 1})
    _, api, first = setting.submit()
    second = setting.cluster(api.spec)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda run: run.run("vocab-en-ha"), [first, second]))

    task = first.start(BASELINE)
    wait_until(
        lambda: any(x.endswith("manifest.json") for x in setting.remote.find("teachback/resume"))
    )
    task.kill()
    task.communicate()
    results = setting.remote.find("runs")
    task = first.start(BASELINE, [sys.executable, "-c", DIES_IN_UPLOAD])
    assert "resuming after update" in task.communicate()[0]
    assert task.returncode == -signal.SIGKILL
    assert setting.remote.find("runs") == results

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda run: run.run(BASELINE), [first, second]))

    laptop = setting.laptop
    edit_params(laptop.folder, {"tracking.enabled": False})
    laptop.call("dvc", "repro", BASELINE)
    unbroken = laptop.locked(BASELINE, "models/baseline/en-ha")
    assert first.metadata(BASELINE) == second.metadata(BASELINE)
    assert laptop.versions() == {(BASELINE, 1): unbroken}
    setting.remote.objects.copy(unbroken, tmp_path / "model")  # which checks every hash
    assert "RUNNING" not in {run.info.status for run in laptop.runs()}


@pytest.mark.services
def test_submit_starts_a_run_that_works_follows_it_and_explains_refusals(
    services, tmp_path, monkeypatch
):
    monkeypatch.setattr("teachback.kubeflow.client.submitting.SECONDS_BETWEEN_LOOKS", 0)
    variants = {"no-kd": {"distillation.enabled": False, "baseline.training.updates": 3}}
    setting = new_setting(services, tmp_path, variants=variants, **{"training.seed": [1, 2]})
    flags = ("--follow", "--variant", "no-kd", "--seed", 2)
    output, api, run = setting.submit(
        *flags, states=["RUNNING", "RUNNING", "FAILED"], succeeds=False
    )
    assert re.findall(r"^check.*: [A-Z]+$", output, re.MULTILINE) == [
        "check: RUNNING",
        "check: FAILED",
    ]
    assert "the run ended as FAILED" in output
    run.run(BASELINE)
    assert run.executed == {"held-out-en-ha", "prepare-en-ha", "vocab-en-ha", BASELINE}
    assert setting.laptop.versions() == {(BASELINE, 1): run.metadata(BASELINE)["dvc_md5"]}
    (settings,) = (each.data.params for each in setting.laptop.runs(name=BASELINE))
    assert (settings["training.updates"], settings["training.seed"]) == ("3", "2")
    overruled = setting.cluster(api.spec, overrides="baseline.training.updates: 4")
    assert "the variant no-kd sets baseline.training.updates itself" in overruled.failure("check")

    with kfp_api() as api:
        refusal = setting.laptop.teachback("submit", "--host", api.address, succeeds=False)
    assert "answered 401: User identity is empty; check the token" in refusal
    assert "say where KFP is" in setting.laptop.teachback("submit", succeeds=False)


@pytest.mark.services
def test_a_lease_has_one_holder_and_outlives_none(services, tmp_path, monkeypatch):
    remote, holders, most = new_setting(services, tmp_path).remote, [], []

    def hold(_):
        with lease(remote, "lease"):
            holders.append(None)
            remote.find("runs")
            most.append(len(holders))
            holders.pop()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(hold, range(4)))
    assert most == [1] * 4

    remote.write("lease", b"of a pod that died")
    monkeypatch.setattr("teachback.kubeflow.remote.lease.SECONDS_UNTIL_ABANDONED", 0.1)
    hold(None)
    assert not remote.exists("lease")
