"""The compiled pipeline's own commands, against real S3, PostgreSQL and MLflow servers."""

import json
import re
import shutil
import tarfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from kfp import components, dsl, kubernetes
from kfp.compiler import Compiler
from ruamel.yaml import YAML

import teachback
from support import toy
from support.cluster import cut_an_upload
from support.events import Listener
from support.kfp_api import RUN_ID, TOKEN
from support.kfp_spec import Spec
from support.processes import wait_until
from support.submitting import AWKWARD_NAME, connect, new_setting
from support.tracking import Workspace
from support.workspaces import edit_params, stages_run
from teachback.kubeflow.client import run_status
from teachback.kubeflow.client.kfp_api import RunState
from teachback.kubeflow.remote.progress import PodProgress, State
from teachback.pipeline.dvc.objects import object_path

pytestmark = pytest.mark.services
BASELINE, TEACHER = "baseline-en-ha", "teacher-bt1"
SAVES_OFTEN = {
    "baseline.training": {"updates": 600, "validate_every": 50, "patience": None},
    "runtime.save_every_seconds": 0.5,
}


def preempt_once_saved(setting):
    def watch(pod):
        saved = "teachback/resume"
        wait_until(lambda: any(x.endswith("manifest.json") for x in setting.remote.find(saved)))
        pod.preempt()

    return watch


def copy_of(setting, folder):
    return Workspace(shutil.copytree(setting.laptop.folder, folder), setting.laptop.environment)


def garble(remote, md5):
    """It keeps its size, so only its hash shows it."""
    remote.write(object_path(md5), b"x" * remote.size(object_path(md5)))


@pytest.fixture(scope="module")
def finished(services, tmp_path_factory):
    """The whole recipe, with a change made in KFP's UI, a pre-emption and a cut upload."""
    changes = {"back_translation.shards": 2, **SAVES_OFTEN}
    setting = new_setting(services, tmp_path_factory.mktemp("pods"), **changes)
    output, api = setting.submit("--label", "on the cluster")
    run = setting.run_of(api, overrides="training.seed: 5")
    run.exec_for_real = {"check", "prepare-ha"}
    run.watchers[BASELINE] = preempt_once_saved(setting)
    run.faults[TEACHER] = cut_an_upload
    run.run(BASELINE).run(TEACHER)
    versions_meanwhile = setting.laptop.versions()
    return setting, output, api, run.run(), versions_meanwhile


@pytest.fixture(scope="module")
def pulled(finished, tmp_path_factory):
    laptop = copy_of(finished[0], tmp_path_factory.mktemp("pulled") / "copy")
    assert "test BLEU" in laptop.teachback("pull", RUN_ID)
    return laptop


def test_submit_sends_kfp_a_run_and_no_secret(finished, services):
    setting, output, api, run, _ = finished
    assert api.experiment.display_name == setting.laptop.project
    assert (api.experiment.namespace, api.run.service_account) == ("team", None)
    assert f"{api.address}/#/runs/details/{RUN_ID}" in output
    assert stages_run(output) == {"ingest-en-ha-train", "ingest-ha-monolingual", "split-en-ha"}
    stages = {stage for name in api.spec.tasks for stage in api.spec.stages(name)}
    assert run.executed == stages - stages_run(output)
    artifacts = [Path(run.artifact(name)["uri"]).read_text() for name in api.spec.tasks]
    everything = f"{api.run} {output} {run.logs} {artifacts} {setting.laptop.runs()}"
    assert not any(secret in everything for secret in [TOKEN, *services.credentials.values()])
    assert "warning: MLflow" not in everything


def test_a_preempted_task_goes_on_and_a_cut_upload_is_not_kept(finished):
    setting, _, _, run, _ = finished
    assert {name for name, logs in run.logs.items() if len(logs) > 1} == {BASELINE, TEACHER}
    assert "resuming after update" in run.logs[BASELINE][1]
    path = re.search(r"^cut (.+)", run.logs[TEACHER][0], re.MULTILINE)[1]
    assert len(setting.remote.objects.read("".join(path.split("/")[-2:]))) > 20_000
    assert setting.remote.find("teachback/resume") == []
    assert {each.info.status for each in setting.laptop.runs()} <= {"FINISHED", "KILLED"}


def test_kfp_gets_each_models_uri_the_scores_and_the_report(finished, pulled):
    setting, _, _, run, versions_meanwhile = finished
    laptop, metadata = setting.laptop, run.metadata(TEACHER)
    assert metadata["mlflow_model_uri"] == f"models:/{laptop.project}.{TEACHER}/1"
    assert versions_meanwhile[TEACHER, 1] == metadata["dvc_md5"]
    assert len(laptop.load("final-en-ha@champion", setting.folder).predict(["red dog"])) == 1

    scores = json.loads((pulled.folder / "reports/scores.json").read_text())["test"]
    bleu = {name: row["en-ha"]["bleu"] for name, row in scores.items()}
    assert bleu["baseline"] > bleu["copy"] + 5
    shown = run.metadata("evaluate") | run.metadata("evaluate-final")
    assert {name: shown[f"test/{name}/bleu/en-ha"] for name in bleu} == bleu
    page = Path(run.artifact("publish")["uri"]).read_text()
    assert page == (pulled.folder / "reports/index.html").read_text()


def test_after_pull_nothing_reruns(finished, pulled):
    runs_before = len(pulled.runs())
    assert YAML(typ="safe").load(pulled.folder / "params.yaml")["training"]["seed"] == 5
    assert stages_run(pulled.call("dvc", "repro")) == set()
    assert len(pulled.runs()) == runs_before
    assert (
        pulled.lineage(f"models:/{pulled.project}.{TEACHER}/1")["run"]["label"] == "on the cluster"
    )


def test_pull_overwrites_no_edit_unasked(finished, pulled, tmp_path):
    laptop = Workspace(shutil.copytree(pulled.folder, tmp_path / "copy"), pulled.environment)
    assert finished[3].metadata("publish")["name"] in laptop.teachback("pull")
    assert "has not finished" in laptop.teachback("pull", "another", succeeds=False)
    (summary := laptop.folder / "reports/summary.txt").unlink()
    summary.write_text("my notes")
    edit_params(laptop.folder, {"training.updates": 99})
    refusal = laptop.teachback("pull", RUN_ID, succeeds=False)
    assert "your changes to params.yaml, reports/summary.txt" in refusal
    laptop.teachback("pull", RUN_ID, "--force")
    assert "test BLEU" in summary.read_text()
    assert "99" in (laptop.folder / "params.before-pull.yaml").read_text()


def test_pull_refuses_a_damaged_object_before_it_changes_anything(finished, tmp_path):
    setting, _, _, run, _ = finished
    laptop, remote = copy_of(setting, tmp_path / "copy"), setting.remote
    md5 = min(remote.objects.files(run.metadata(TEACHER)["dvc_md5"]).values())
    whole, lock = remote.objects.read(md5), (laptop.folder / "dvc.lock").read_text()
    garble(remote, md5)
    try:
        assert f"{md5} was damaged" in laptop.teachback("pull", RUN_ID, succeeds=False)
    finally:
        remote.write(object_path(md5), whole)
    assert (laptop.folder / "dvc.lock").read_text() == lock
    assert not (laptop.folder / ".dvc/cache" / object_path(md5)).exists()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"overrides": "student.kd_ratios: [1, 2]"}, "such as student-en-ha-kd2"),
        ({"overrides": "cluster.pods.default.cpu: 9"}, "`cluster` is fixed"),
        ({"overrides": "training.sed: 2"}, "did you mean seed?"),
        ({"code": "0" * 20}, "the image has other teachback code"),
    ],
)
def test_the_first_task_refuses_what_cannot_work_and_is_not_retried(finished, parameters, message):
    setting, _, api, _, _ = finished
    assert message in setting.cluster(api.spec, **parameters).failure("check")


def test_a_stage_that_the_remote_has_asks_for_no_gpu_and_new_text_is_no_hit(
    finished, pulled, tmp_path
):
    laptop = Workspace(shutil.copytree(pulled.folder, tmp_path / "copy"), pulled.environment)
    setting = replace(finished[0], laptop=laptop)
    gpu = {"gpus": 1, "node_selector": {"pool": "gpu"}}
    edit_params(laptop.folder, {"cluster.pods": {"training": gpu, "decoding": gpu}})
    toy.write(laptop.folder / AWKWARD_NAME, toy.lines("ha", 50, seed="new"))

    _, api = setting.submit()

    assert (api.spec.gpus(BASELINE), api.spec.gpus(TEACHER)) == (0, 1)
    assert "nodeSelector" not in api.spec.pod(BASELINE)
    executed = setting.run_of(api).run(BASELINE).executed
    assert executed == {"prepare-ha", "vocab-multilingual"}
    overridden = setting.run_of(api, overrides="training.seed: 6")
    assert f"{BASELINE} was given a small pod" in overridden.failure("check")


def test_a_pipeline_of_ones_own_from_two_component_files_remakes_a_damaged_input(
    finished, pulled, tmp_path
):
    setting = finished[0]
    pulled.teachback("compile", "-o", tmp_path / "whole.yaml", "--components", tmp_path)
    check, train = (
        components.load_component_from_file(str(tmp_path / f"{name}.yaml"))
        for name in ("check", "train-baseline")
    )

    @dsl.pipeline
    def own(overrides: str = "", stages: str = BASELINE):
        first = check(overrides=overrides)
        second = train(stages=stages, settings=first.output)
        for task in (first, second):
            kubernetes.use_secret_as_env(task, "teachback", {x: x for x in pulled.environment})

    Compiler().compile(own, str(tmp_path / "own.yaml"))
    spec = Spec((tmp_path / "own.yaml").read_text())
    bitext = pulled.locked("prepare-en-ha", "corpora/bitext/en-ha")
    garble(setting.remote, min(setting.remote.objects.files(bitext).values()))

    run = setting.cluster(spec, overrides="baseline.training.updates: 3").run()

    assert "result of prepare-en-ha is damaged; making it again" in run.logs["train-baseline"][0]
    setting.remote.objects.copy(bitext, tmp_path / "bitext")  # which checks every hash
    assert pulled.versions()[BASELINE, 2] == run.metadata("train-baseline")["dvc_md5"]
    wrong = setting.cluster(spec, stages=TEACHER).failure("train-baseline")
    assert "needs the component train-next-teacher" in wrong


def test_follow_names_every_stage_to_the_end_whatever_kfp_reports(finished):

    setting, _, api, run, _ = finished
    progress = PodProgress(setting.remote, setting.laptop.project, run.metadata("publish")["name"])
    stages = [stage for name in api.spec.tasks for stage in api.spec.stages(name)]

    class Silent:
        def look(self, _):
            return RunState(RUN_ID, "SUCCEEDED", {})

    run_status.follow(Silent(), RUN_ID, progress, len(stages), events := Listener())
    ended = [re.fullmatch(r"(.+): (done|cached) \((\d+) of (\d+)\)", x) for x in events.notes]
    assert sorted(each[1] for each in ended if each) == sorted(stages)
    assert (BASELINE, State.RUNNING) in progress.events()


def test_results_that_the_first_release_pushed_are_found_and_used(services, tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "releases/0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="tar")
    setting = connect(services, tmp_path / "workspace", tmp_path)
    laptop = setting.laptop
    laptop.call("dvc", "push", "--run-cache")
    edit_params(laptop.folder, {"tracking.enabled": False})
    laptop.teachback("keep")
    laptop.teachback("compile")
    model = laptop.locked(BASELINE, "models/baseline/en-ha")
    garble(setting.remote, min(setting.remote.objects.files(model).values()))  # a hit reads none

    run = setting.cluster(Spec((laptop.folder / "pipeline.yaml").read_text())).run(BASELINE)

    # These read other pairs' test sets, which that release did not, so they cannot be kept.
    assert run.executed == {"held-out-en-ha", "held-out-en-zu"}
    assert run.metadata(BASELINE)["dvc_md5"] == model


def test_what_other_code_made_while_its_stage_was_kept_is_no_hit(services, tmp_path):
    setting, stage = new_setting(services, tmp_path), "prepare-en-ha"
    laptop, until = setting.laptop, ("run", "--until", stage)
    edit_params(laptop.folder, {"tracking.enabled": False})
    package = shutil.copytree(Path(teachback.__file__).parent, tmp_path / "edited/teachback")
    source = package / "corpus/normalisation.py"
    edit = "return normalise(text)\n", "return normalise(text).upper()\n"
    source.write_text(source.read_text().replace(*edit))
    edited = Workspace(laptop.folder, laptop.environment | {"PYTHONPATH": str(package.parent)})
    laptop.teachback(*until)
    edited.call("teachback", "keep")
    toy.write_part(laptop.folder, "en-ha", "train", toy.rows(["en", "ha"], 150, seed=7))
    edited.call("teachback", *until)
    laptop.call("dvc", "push", "--run-cache")
    wrong = laptop.locked(stage, "corpora/bitext/en-ha")
    laptop.teachback("keep", "--undo")

    _, api = setting.submit()
    first, second = (setting.run_of(api).run(stage) for _ in range(2))

    assert (stage in first.executed, stage in second.executed) == (True, False)
    assert first.metadata(stage)["dvc_md5"] == second.metadata(stage)["dvc_md5"] != wrong


def test_a_preemption_and_a_simultaneous_run_leave_the_model_that_a_laptop_makes(
    services, tmp_path
):
    setting = new_setting(services, tmp_path, **SAVES_OFTEN)
    _, api = setting.submit()
    first, second = setting.run_of(api), setting.cluster(api.spec)
    first.watchers[BASELINE] = preempt_once_saved(setting)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda run: run.run(BASELINE), [first, second]))

    laptop = setting.laptop
    edit_params(laptop.folder, {"tracking.enabled": False})
    laptop.call("dvc", "repro", BASELINE)
    unbroken = laptop.locked(BASELINE, "models/baseline/en-ha")
    assert first.metadata(BASELINE) == second.metadata(BASELINE)
    assert laptop.versions() == {(BASELINE, 1): unbroken}
