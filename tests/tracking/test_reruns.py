"""What MLflow and `teachback lineage` show after three runs, and what can be done with it."""

import hashlib
import json
import re
import shutil
import sys

import pytest
import requests
import sacrebleu
from mlflow.exceptions import MlflowException

from support.services import free_ports, running, wait_for_page
from support.tracking import Workspace, datasets, on_servers_only
from support.workspaces import checked, edit_params, facts
from teachback.files import remove
from teachback.pipeline.dvc.objects import Objects, Store

RETRAINED = {
    *("multilingual-mt-dae", "teacher-bt1", "student-en-ha-kd1", "student-en-ha-kd2"),
    *("combination-en-ha", "final-en-ha"),
}
MONOLINGUAL = "outputs/raw/ha-monolingual/ha"


def md5(content):
    return hashlib.md5(content).hexdigest()


def raw_files(ancestry):
    return {each["path"]: each["files"] for each in ancestry["sources"]}


def contents(folder):
    return {x.relative_to(folder): x.read_bytes() for x in folder.rglob("*") if x.is_file()}


class TestTracking:
    def test_a_pipeline_run_groups_one_run_for_each_stage_that_it_ran(self, story):
        workspace, runs = story.workspace, story.workspace.runs()
        first, second = (run for run in runs if run.data.tags["teachback.kind"] == "pipeline")

        def children(parent):
            own = (x for x in runs if x.data.tags.get("mlflow.parentRunId") == parent.info.run_id)
            return sorted(run.info.run_name for run in own)

        assert children(first) == sorted(checked(workspace.folder).stages)
        assert children(second) == sorted(workspace.lineage("--diff")["reran"])
        assert {run.info.status for run in runs} == {"FINISHED"}
        assert first.info.run_name.endswith(" first run")
        assert second.info.run_name.endswith(" more Hausa")
        assert second.data.params["training.updates"] == "80"

    def test_a_training_run_has_its_settings_curves_and_hashes(self, story):
        workspace = story.workspace
        _, run = workspace.runs(name="teacher-bt1")
        record = facts(workspace.folder, "teacher-bt1")

        assert "teachback.process" in run.data.tags  # it was logged live
        assert run.data.params["architecture.width"] == "64"
        for name in ("dev_loss", "train_loss/mt", "train_loss/dae", "target_tokens_per_second"):
            history = workspace.client.get_metric_history(run.info.run_id, name)
            expected = [(point["update"], pytest.approx(point[name])) for point in record["curve"]]
            assert sorted((each.step, each.value) for each in history) == expected
        bt1 = "corpora/bt1/en-ha/part-1"
        assert datasets(run, "input")[bt1] == workspace.locked("bt1-en-ha", bt1)
        model = "models/teacher-bt1"
        assert datasets(run, "output")[model] == workspace.locked("teacher-bt1", model)
        kept = (workspace.folder / "outputs/checkpoints/teacher-bt1").iterdir()
        listed = datasets(run, "checkpoint")
        assert listed == {f"checkpoints/teacher-bt1/{x.name}": md5(x.read_bytes()) for x in kept}
        assert len(listed) == 3

    def test_each_system_of_each_run_has_a_row_of_scores(self, story):
        scores = json.loads((story.workspace.folder / "reports/scores.json").read_text())
        old, new = story.workspace.runs("scores", "student")
        cell = scores["test"]["student"]["en-ha"]

        assert old.data.tags["label"] != new.data.tags["label"]
        assert (
            new.data.metrics["bleu/avg"]
            == new.data.metrics["bleu/en-ha"]
            == pytest.approx(cell["bleu"], abs=0.005)
        )
        for key in ("chrfpp", "bleu_ci", "bleu_p_baseline", "chrf_p_previous", "off_target"):
            assert new.data.metrics[f"{key}/en-ha"] == pytest.approx(cell[key], abs=0.005)
        assert "nw:2" in new.data.params["chrfpp_signature/en-ha"]
        sweep = story.workspace.runs("KD sweep", "KD ratio 2")[-1]
        means = facts(story.workspace.folder, "select-student-en-ha")["means"]
        assert sweep.data.metrics["dev/bleu/en-ha"] == pytest.approx(means["kd2"], abs=0.005)

    def test_the_copy_is_off_target_and_each_step_is_tested_against_the_one_before(self, story):
        scores = json.loads((story.workspace.folder / "reports/scores.json").read_text())["test"]
        cells = {system: row["en-ha"] for system, row in scores.items()}
        assert (cells["copy"]["off_target"], cells["copy"]["off_target_of_references"]) == (1, 0)
        assert cells["student"]["off_target"] == 0
        assert cells["teacher-bt1"]["previous"] == "mt-dae"
        assert cells["final"]["bleu_p_previous"] == 1  # it is the combination

    def test_the_report_is_logged_and_its_corpus_text_stays_text(self, story, tmp_path):
        page = (story.workspace.folder / "reports/index.html").read_text()
        assert "&lt;script&gt;document.title=1&lt;/script&gt;{{7*7}}" in page
        assert page.count("<script") == 1  # its own
        assert "http" not in page.replace("http-equiv", "")
        parent = next(x for x in story.workspace.runs() if x.info.run_name.endswith("more Hausa"))
        story.workspace.client.download_artifacts(parent.info.run_id, "reports", str(tmp_path))
        logged = (tmp_path / "reports/index.html").read_text()
        assert logged == page
        assert f"<title>teachback report: {parent.info.run_name} (run " in page

    def test_each_stage_run_has_the_time_at_which_it_ran(self, story):
        runs = {x.info.run_name: x.info for x in reversed(story.workspace.runs())}
        chain = [runs[x] for x in ("prepare-en-ha", "vocab-en-ha", "baseline-en-ha", "report")]
        times = [time for each in chain for time in (each.start_time, each.end_time)]
        assert times == sorted(set(times))

    def test_dvc_shows_the_headline_scores_within_a_terminal(self, story):
        scores = json.loads((story.workspace.folder / "reports/scores.json").read_text())
        header, row = story.workspace.call("dvc", "metrics", "show").splitlines()
        shown = dict(zip(header.split(), row.split(), strict=True))
        assert float(shown["bleu"]) == round(scores["test"]["final"]["en-ha"]["bleu"], 2)
        assert len(header) <= 80

    def test_a_rerun_with_nothing_changed_adds_nothing(self, story):
        assert "Running stage 'publish'" in story.rerun.output
        has_own_store = not story.workspace.environment
        assert ("new stage runs" not in story.rerun.output) == has_own_store  # it did not even look
        assert story.rerun.run_ids == story.first.run_ids
        assert story.rerun.versions == story.first.versions
        assert "0 new stage runs and 0 new model" in story.workspace.teachback("publish")
        assert len(story.workspace.lineage()) == 2

    def test_new_text_gives_new_corpora_and_versions_beside_the_old(self, story):
        first, second = story.first.versions, story.second.versions
        assert set(first) == {(stage, 1) for stage in RETRAINED | {"baseline-en-ha"}}
        assert second.items() > first.items()
        assert set(second) - set(first) == {(stage, 2) for stage in RETRAINED}
        for name in ("bt1", "bt2", "kd"):
            old, new = (
                datasets(run, "output") for run in story.workspace.runs(name=f"{name}-en-ha")
            )
            assert old.keys() == new.keys()
            assert old != new
        assert story.workspace.aliases() == {"champion": 1, "candidate": 2}


class TestModels:
    def test_old_and_new_combinations_translate_from_another_folder(self, story, tmp_path):
        for model, moment in (("@champion", story.first), ("@candidate", story.second)):
            loaded = story.workspace.load(f"final-en-ha{model}", tmp_path)
            assert loaded.predict([*story.sources, ""]) == [*moment.translations, ""]
        assert story.first.translations != story.second.translations

    def test_a_final_has_a_file_of_its_own_under_the_run_that_trained_it(self, story):
        names = (f"{story.workspace.project}.{x}-en-ha" for x in ("final", "combination"))
        final, trained = (story.workspace.client.get_model_version(x, "1") for x in names)
        assert final.run_id == trained.run_id
        assert final.source != trained.source

    def test_a_version_holds_no_weights(self, story, tmp_path):
        (run,) = story.workspace.runs(name="baseline-en-ha")
        story.workspace.client.download_artifacts(run.info.run_id, "", str(tmp_path))
        assert 0 < sum(map(len, contents(tmp_path).values())) < 5000

    def test_a_multilingual_model_is_told_its_direction(self, story, tmp_path):
        teacher = story.workspace.load("teacher-bt1/2", tmp_path)
        expected = story.workspace.folder / "outputs/translations/teacher-bt1/test/en-ha.txt"
        found = teacher.predict(story.sources, params={"direction": "en-ha"})
        assert found == expected.read_text().splitlines()
        with pytest.raises(MlflowException, match="en-ha, ha-en"):
            teacher.predict(story.sources)

    def test_without_the_workspace_the_weights_come_from_the_remote(self, story, tmp_path):
        dvc = story.workspace.folder / ".dvc"
        dvc.rename(away := dvc.with_name("away"))
        try:
            loaded = story.workspace.load("final-en-ha@champion", tmp_path)
        finally:
            away.rename(dvc)
        assert loaded.predict(story.sources) == story.first.translations

    @on_servers_only
    def test_mlflow_serves_the_champion(self, story, tmp_path, monkeypatch):
        workspace, (port,), log = story.workspace, free_ports(1), tmp_path / "log"
        programs = f"{sys.prefix}/bin:/usr/bin:/bin"
        for key, value in {"MLFLOW_TRACKING_URI": workspace.uri, "PATH": programs}.items():
            monkeypatch.setenv(key, value)
        command = [
            "mlflow",
            "models",
            "serve",
            "-m",
            f"models:/{workspace.project}.final-en-ha@champion",
        ]
        command += ["--env-manager", "local", "--host", "127.0.0.1", "--port", str(port)]
        with running(command, log, cwd=tmp_path) as server:
            wait_for_page(f"http://127.0.0.1:{port}/ping", server, log)
            reply = requests.post(
                f"http://127.0.0.1:{port}/invocations", json={"inputs": story.sources}
            )
        assert reply.json() == {"predictions": story.first.translations}


class TestLineage:
    def test_each_version_traces_to_the_text_of_its_day(self, story):
        workspace = story.workspace
        new_text = (workspace.folder / "corpus/mono/ha.txt").read_bytes()
        for alias, text in (("champion", story.old_text), ("candidate", new_text)):
            found = workspace.lineage(f"models:/{workspace.project}.final-en-ha@{alias}")
            assert raw_files(found)[MONOLINGUAL] == {"ha.txt": md5(text)}
            stages = {each["stage"]: each for each in found["stages"]}
            assert {"bt1-en-ha", "bt2-en-ha", "kd-en-ha", "teacher-bt1"} < set(stages)
            assert stages["teacher-bt1"]["parameters"]["training.updates"] == 80
        assert stages["baseline-en-ha"]["run"] != stages["teacher-bt1"]["run"] == found["run"]["id"]

    def test_a_baseline_owes_nothing_to_the_monolingual_text(self, story):
        assert MONOLINGUAL not in raw_files(story.workspace.lineage("baseline/en-ha"))

    def test_a_thing_may_be_named_by_stage_path_or_hash(self, story):
        workspace, path = story.workspace, "corpora/kd/en-ha/part-1"
        digest = workspace.locked("kd-en-ha", path)
        expected = workspace.lineage("kd-en-ha")
        assert expected["artifacts"] == [{"path": f"outputs/{path}", "md5": digest}]
        for name in (f"outputs/{path}/output.txt", workspace.folder / "outputs" / path, digest[:8]):
            assert workspace.lineage(name) == expected
        checkpoint = facts(workspace.folder, "teacher-bt1")["checkpoints"][0]
        (found,) = workspace.lineage(checkpoint["md5"])["artifacts"]
        assert found["path"].endswith(f"teacher-bt1/update-{checkpoint['update']}.safetensors")

    def test_an_earlier_score_traces_to_its_model_and_test_set(self, story):
        found = story.workspace.lineage("test/final/en-ha", "--run", "first run")
        references = (story.workspace.folder / "corpus/parallel/en-ha/test.ha").read_text()
        bleu = sacrebleu.corpus_bleu(story.first.translations, [references.splitlines()]).score
        assert found["scores"]["bleu"] == pytest.approx(bleu)
        model, tests = sorted(found["stages"][0]["inputs"], key=lambda each: each["stage"])
        assert model["md5"] == story.first.versions["final-en-ha", 1]
        assert tests["path"] == "outputs/held-out/en-ha/tests"
        text = story.workspace.teachback("lineage", "test/final/en-ha", "--run", "previous")
        for part in (f"BLEU {bleu:.2f}", model["md5"], md5(story.old_text), "corpus/mono/ha.txt"):
            assert part in text

    def test_a_comparison_says_what_changed_what_reran_and_how_scores_moved(self, story):
        found = story.workspace.lineage("--diff", "first run", "more Hausa")
        assert (list(found["sources"]), found["settings"]) == (["ha-monolingual"], {})
        assert found["reran"]["ingest-ha-monolingual"] == ["source"]
        assert found["reran"]["bt1-en-ha"] == ["inputs"]
        assert "baseline-en-ha" in found["reused"]
        moved = {x["system"] for x in found["scores"] if x["chrf"]["from"] != x["chrf"]["to"]}
        assert "student" in moved
        assert all(each["same_text"] for each in found["scores"])
        assert not moved & {"copy", "baseline"}
        assert "source ha-monolingual" in story.workspace.teachback("lineage", "--diff")

    def test_an_earlier_corpus_or_model_is_restored_to_a_folder(self, story, tmp_path):
        def restore(name, folder, succeeds=True):
            arguments = ("lineage", name, "--run", "previous", "--restore", tmp_path / folder)
            return story.workspace.teachback(*arguments, succeeds=succeeds)

        restore("bt1-en-ha", "bt1")
        assert (tmp_path / "bt1/input.txt").read_bytes() == story.first.bt1 != story.second.bt1
        restore(story.workspace.folder / MONOLINGUAL, "text")
        assert (tmp_path / "text/ha.txt").read_bytes() == story.old_text
        restore("baseline/en-ha", "model")
        assert contents(tmp_path / "model") == contents(
            story.workspace.folder / "outputs/models/baseline/en-ha"
        )
        assert "already exists" in restore("kd-en-ha", "bt1", succeeds=False)

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            ("bt1-en-hx", "did you mean bt1-en-ha?"),
            ("final/ha-en", "has no 'final/ha-en'"),
            ("0123456789", "is the hash of no output"),
            ("kd-en-ha --run yesterday", "'yesterday' is not a run"),
            ("models:/other.final-en-ha@champion", "the registry has no"),
            ("--restore somewhere", "say what to trace"),
        ],
    )
    def test_a_mistake_is_named(self, story, arguments, message):
        assert message in story.workspace.teachback("lineage", *arguments.split(), succeeds=False)


class TestLaterOn:
    @on_servers_only
    def test_only_promote_moves_the_champion_and_a_new_store_remembers(self, copy, clone, story):
        edit_params(copy.folder, {"combination": {"init": "scratch", "training": {"updates": 1}}})
        copy.call("teachback", "run")
        assert (
            copy.lineage()[-1]["label"]
            == "combination.training.updates=1, combination.init=scratch"
        )
        assert copy.aliases() == {"champion": 1, "candidate": 3}

        assert "final en-ha is unusable" in copy.teachback("promote", succeeds=False)
        assert copy.aliases()["champion"] == 1
        assert "(forced)" in copy.teachback("promote", "--force")
        assert "version 2 is now champion" in copy.teachback("promote", "--version", 2)
        copy.teachback("promote", "--rollback", "--from", "en", "--to", "ha")
        copy.teachback("publish")
        assert copy.aliases() == {"champion": 3, "candidate": 3}

        copy.call("dvc", "push")
        other = clone(copy)
        other.teachback("publish")
        assert other.versions() == copy.versions()
        assert other.aliases() == copy.aliases()
        for experiment in ("runs", "scores", "KD sweep"):
            assert summary(other.runs(experiment)) == summary(copy.runs(experiment))
        assert other.lineage("final/en-ha", "--run", "first run") == story.workspace.lineage(
            "final/en-ha", "--run", "first run"
        )
        assert "version 1 is champion again" in other.teachback("promote", "--rollback")
        assert "no earlier champion" in other.teachback("promote", "--rollback", succeeds=False)

    def test_a_deleted_store_is_rebuilt_from_the_runs_at_hand(self, story, servers, tmp_path):
        folder = shutil.copytree(story.workspace.folder, tmp_path / "copy")
        workspace = Workspace(folder, story.workspace.environment)
        if servers:
            edit_params(folder, {"tracking.project": f"{workspace.project}-anew"})
        else:
            (folder / "mlflow.db").unlink()
            shutil.rmtree(folder / "mlruns")
        workspace.call("dvc", "remote", "remove", "store")
        old_record = next(
            each["md5"]
            for each in workspace.lineage("report", "--run", "previous")["stages"][0]["inputs"]
            if each["stage"] == "teacher-bt1"
        )
        stored = folder / ".dvc/cache/files/md5" / old_record[:2] / old_record[2:]
        stored.rename(tmp_path / "record")
        remove(*folder.glob("history/*/.outputs"))  # or the cache would be repaired from there

        output = workspace.call("dvc", "repro")
        assert "first run) is left out" in output
        assert "the first final-en-ha is not available" in output
        assert set(workspace.versions().values()) < set(story.second.versions.values())

        (tmp_path / "record").rename(stored)
        workspace.teachback("publish")
        assert set(workspace.versions().values()) == set(story.second.versions.values())
        assert summary(workspace.runs()) == summary(story.workspace.runs())
        candidate = workspace.versions()["final-en-ha", workspace.aliases()["candidate"]]
        assert candidate == story.second.versions["final-en-ha", 2]

    def test_gc_frees_space_and_keeps_what_the_registry_points_to(self, copy, story, tmp_path):
        copy.call("dvc", "remote", "remove", "store")
        cache = copy.folder / ".dvc/cache"

        def has(stage, number):
            digest = story.second.versions[stage, number]
            local = Objects([Store(str(cache))])
            return local.has(digest) and all(map(local.has, local.files(digest).values()))

        before = contents(cache)
        assert "Would remove" in copy.teachback("gc")
        assert "Removed 0 files" in copy.teachback("gc", "--keep", "first run", "--yes")
        assert contents(cache) == before

        copy.teachback("gc", "--yes")
        assert sum(map(len, contents(cache).values())) < 0.9 * sum(map(len, before.values()))
        assert all(has(*version) for version in story.second.versions)
        restore = ("lineage", "bt1-en-ha", "--run", "previous", "--restore", tmp_path / "bt1")
        assert "is not in" in copy.teachback(*restore, succeeds=False)
        assert raw_files(copy.lineage("final/en-ha", "--run", "previous"))[MONOLINGUAL]

        copy.teachback("gc", "--unregister", "--yes")
        copy.teachback("publish")
        gone = set(story.second.versions) - set(copy.versions())
        assert gone == {(stage, 1) for stage in RETRAINED - {"final-en-ha", "combination-en-ha"}}
        assert all(has(*version) for version in copy.versions())
        assert not has("student-en-ha-kd2", 1) or not has("student-en-ha-kd1", 1)
        assert list(json.loads(copy.call("dvc", "status", "--json"))) == ["check", "publish"]


def summary(runs):
    return sorted(
        (
            run.info.run_name,
            sorted(run.data.params.items()),
            sorted(run.data.metrics.items()),
            sorted(each.dataset.digest for each in run.inputs.dataset_inputs),
        )
        for run in runs
    )


def test_a_model_card_leaves_out_the_candidates_that_lost_and_its_lineage_has_them(story, tmp_path):
    story.workspace.teachback("export", tmp_path / "out", "--system", "student")
    card, lineage = ((tmp_path / "out" / x).read_text() for x in ("README.md", "lineage.json"))

    winner = facts(story.workspace.folder, "select-student-en-ha")["winner"]
    assert re.findall(r"^\| student-en-ha-(\w+) ", card, re.MULTILINE) == [winner]
    assert "| teacher-bt1 |" in card
    assert "| monolingual.ha |" in card
    stages = {each["stage"] for each in json.loads(lineage)["stages"]}
    assert {"student-en-ha-kd1", "student-en-ha-kd2"} < stages
