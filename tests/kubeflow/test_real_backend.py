"""`teachback submit` on KFP's and Argo's own programs, in a profile of a multi-user Kubeflow."""

import json
import re
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest

from support import toy
from support.backend import ACCOUNT, HOST, PROFILE, PROGRAMS, start_backend, stored_bytes
from support.events import Listener
from support.kubelet import signal_container
from support.processes import wait_until
from support.server import serving
from support.submitting import new_setting
from support.workspaces import edit_params, facts, run_without_dvc, stages_run
from teachback.config.params import load_config
from teachback.kubeflow.compile.pipeline import compile_workspace
from teachback.kubeflow.versions import CURRENT
from teachback.pipeline.recipe.recipe import build_graph

pytestmark = [
    pytest.mark.services,
    pytest.mark.skipif(not PROGRAMS, reason="TEACHBACK_KFP_PROGRAMS is not set"),
]
BASELINE, TEACHER, TRAIN = "baseline-en-ha", "teacher-bt1", "data.pairs.en-ha.train"
LONG = {"updates": 2000, "validate_every": 50, "patience": None}
ONLY_A_BASELINE = {
    f"{step}.enabled": False for step in ("multilingual", "back_translation", "distillation")
} | {"combination.enabled": False, "tracking.enabled": False}


@pytest.fixture(scope="module")
def backend(tmp_path_factory):
    with start_backend(tmp_path_factory.mktemp("backend"), is_multi_user=True) as started:
        yield started


def setting_on(backend, folder, cluster=None, **changes):
    cluster = {"host": HOST, "namespace": PROFILE, "service_account": ACCOUNT, **(cluster or {})}
    changes = {"cluster": cluster, "runtime.save_every_seconds": 0.5, **changes}
    setting = new_setting(backend.services, folder, **changes)
    setting.laptop.environment.update(backend.environment)
    return setting


def eventually(condition):
    return wait_until(lambda: condition() or time.sleep(1), seconds=1200)


def wait_until_saved(setting):
    eventually(lambda: any("manifest" in x for x in setting.remote.find("teachback/resume")))


def run_ids(output):
    return re.findall(r"/#/runs/details/(\S+)", output)


@contextmanager
def meanwhile(work):
    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(work)
        yield
        done.result()


def test_check_tries_the_profile_the_relay_and_trainer(backend, tmp_path):
    cluster = {"max_tasks_per_run": 5, "pods": {"training": {"nodes": 2}}}
    laptop = setting_on(backend, tmp_path, cluster).laptop
    found = dict(x.split(": ", 1) for x in laptop.teachback("submit", "--check").splitlines())
    for title in ("Secrets", "DVC remote", "MLflow", "KFP's API", f"Trainer for {BASELINE}"):
        assert found[title].startswith("ok, ")
    assert backend.listed("trainjobs") == []

    refused = laptop.teachback("submit", "--namespace", "kubeflow", succeeds=False)
    assert "answered 403" in refused
    assert "answered 401" in laptop.teachback("submit", "--token", "stale", succeeds=False)
    edit_params(laptop.folder, {"cluster.namespace": None})
    assert "name your profile's namespace" in laptop.teachback("submit", succeeds=False)


@pytest.fixture(scope="module")
def finished(backend, tmp_path_factory):
    """The whole recipe as three runs, with the baseline's pod lost on the way."""
    folder, changes = tmp_path_factory.mktemp("chain"), {"baseline.training": LONG}
    setting = setting_on(backend, folder, {"max_tasks_per_run": 9}, **changes)

    def lose_the_pod():
        command = "task train-baseline"  # KFP's drivers name the component too
        (pod,) = eventually(lambda: backend.pods_running(command, setting.laptop.project))
        wait_until_saved(setting)
        backend.kubectl.output("-n", PROFILE, "delete", "pod", pod, "--wait=false")

    with meanwhile(lose_the_pod):
        output = setting.laptop.teachback("submit", "--follow")
    setting.laptop.teachback("pull", run_ids(output)[-1])
    return setting.laptop, output


def test_three_runs_read_as_one_and_nothing_reruns_after_pull(backend, finished):
    laptop, output = finished
    assert len(run_ids(output)) == 3
    assert re.search(r"\((\d+) of \1\)", output)
    assert output.count("the run: SUCCEEDED") == 1
    assert "resuming after update" in backend.logs(f"*{laptop.project}*/main.log")
    assert len(laptop.teachback("pull").splitlines()) == 2  # with the heading
    assert len(laptop.runs(name=TEACHER)) == 1
    assert stages_run(laptop.call("dvc", "repro")) == set()


def test_kfps_store_has_each_artifacts_type_and_the_scores(backend, finished):
    laptop, output = finished
    stored = {k: x for run in run_ids(output) for k, x in backend.artifacts(run).items()}
    types = {"prepare-en-ha": "Dataset", TEACHER: "Model", "evaluate": "Metrics", "publish": "HTML"}
    assert {x: stored[x]["type"].removeprefix("system.") for x in types} == types
    assert stored[TEACHER]["mlflow_model_uri"] == f"models:/{laptop.project}.{TEACHER}/1"
    scores = json.loads((laptop.folder / "reports/scores.json").read_text())["test"]
    metrics = stored["evaluate"] | stored["evaluate-final"]
    shown = {name: metrics[f"test/{name}/bleu/en-ha"] for name in scores}
    bleu = {name: row["en-ha"]["bleu"] for name, row in scores.items()}
    assert shown == pytest.approx(bleu, abs=1e-6)  # the store keeps six decimals


def test_no_workflow_is_larger_than_we_allowed_for(backend, finished):
    laptop, output = finished
    with laptop.entered():
        parts = compile_workspace(config := load_config(), build_graph(config), CURRENT, Listener())
    workflows = {x["metadata"]["labels"]["pipeline/runid"]: x for x in backend.listed("workflows")}
    for part, run in zip(parts.parts, run_ids(output), strict=True):
        assert 0.9 < stored_bytes(workflows[run]) / part.workflow_bytes(retries=1) < 1.05


def test_a_second_submit_makes_nothing(finished):
    output = finished[0].teachback("submit", "--follow")
    assert set(re.findall(r"^(.+): done", output, re.MULTILINE)) == {"check", "publish"}


def on_two_nodes(backend, folder, training):
    changes = ONLY_A_BASELINE | {"baseline.training": training}
    return setting_on(backend, folder, {"pods": {"stages": {BASELINE: {"nodes": 2}}}}, **changes)


def test_two_nodes_train_the_model_of_one_process_and_resume_after_one_is_killed(backend, tmp_path):
    setting = on_two_nodes(backend, tmp_path, LONG | {"updates": 400})
    laptop = setting.laptop
    alone = replace(laptop, folder=shutil.copytree(laptop.folder, tmp_path / "alone"))

    def kill_the_second():
        wait_until_saved(setting)
        (pod,) = (x for x in backend.pods_running("task node") if "-node-0-1-" in x)
        signal_container(backend.folder, pod, "node", signal.SIGKILL)

    with meanwhile(kill_the_second):
        laptop.teachback("pull", *run_ids(laptop.teachback("submit", "--follow")))
    local = []
    for processes in (1, 2):
        edit_params(alone.folder, {"runtime.processes": processes})
        run_without_dvc(alone.folder, BASELINE)
        local.append(facts(alone.folder, BASELINE))

    (one, two), nodes = local, facts(laptop.folder, BASELINE)
    assert (nodes["processes"], nodes["dev_loss"]) == (2, two["dev_loss"])
    # Later on, the two ways of summing have drifted apart.
    assert nodes["curve"][0]["dev_loss"] == pytest.approx(one["curve"][0]["dev_loss"], rel=1e-5)
    assert "resuming after update" in backend.logs("teachback-*-1-node-0-0-*/node.log")
    (job,) = backend.listed("trainjobs")  # the first was deleted
    backend.kubectl.output(
        "-n", PROFILE, "delete", "pod", job["metadata"]["ownerReferences"][0]["name"]
    )
    eventually(lambda: not backend.listed("trainjobs"))


def test_the_nodes_leave_when_their_task_is_stopped(backend, tmp_path):
    setting = on_two_nodes(backend, tmp_path, LONG | {"updates": 10**6})
    setting.laptop.teachback("submit")
    wait_until_saved(setting)
    (pod,) = backend.pods_running("train-baseline", setting.laptop.project)
    signal_container(backend.folder, pod, "main")
    eventually(lambda: not backend.pods_running("task node"))
    assert "so this node stops" in backend.logs("*/node.log")


def test_a_schedule_trains_again_on_text_that_has_grown_and_keeps_the_test_set(backend, tmp_path):
    def table(count, seed):
        return "".join(f"{a}\t{b}\n" for a, b in toy.rows(["en", "ha"], count, seed)).encode()

    with serving() as server:
        train = [f"{server.url}/en-ha.tsv", "remote://s3/incoming/en-ha.tsv"]
        setting = setting_on(backend, tmp_path, **ONLY_A_BASELINE, **{TRAIN: train})
        laptop = setting.laptop

        def publish(count):
            server.files["/en-ha.tsv"] = table(count, seed=1)
            setting.remote.write("incoming/en-ha.tsv", table(count, seed=2))

        publish(300)
        # In a process of its own, so that its stages have the remote's credentials.
        laptop.call("teachback", "submit", "--schedule", "0 3 1 1 *")
        (split,) = laptop.folder.glob("outputs/splits/*.json")
        drawn = json.loads(split.read_bytes())["test"]
        publish(400)
        laptop.teachback("submit", "--schedule", "* * * * *")
        assert [x["spec"].get("enabled", False) for x in backend.listed("swf")] == [False, True]

        (row,) = eventually(lambda: laptop.teachback("pull").splitlines()[1:2])
        backend.kubectl.output("-n", PROFILE, "delete", "swf", "--all")
        laptop.teachback("pull", row.split()[0])
        assert stages_run(laptop.call("dvc", "repro")) == set()
    for stage, seed in {"ingest-en-ha-train": 1, "ingest-en-ha-train+2": 2}.items():
        assert facts(laptop.folder, stage)["bytes"] == len(table(400, seed))
    assert json.loads(split.read_bytes())["test"] == drawn
