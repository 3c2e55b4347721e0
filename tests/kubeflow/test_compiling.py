import json
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import networkx
import pytest
from kfp import components

from support.cluster import Spec
from support.workspaces import checked, edit_params, graph_of, make_workspace, minimal_params
from teachback.cli.main import main
from teachback.config.overrides import with_overrides
from teachback.errors import UserError
from teachback.kubeflow.compile import wiring
from teachback.kubeflow.compile.pipeline import MOST_BYTES

ROOT = Path(__file__).parents[2]


def compile_in(folder, *flags):
    command = [sys.executable, "-m", "teachback", "compile", *flags]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def compiled(folder):
    result = compile_in(folder)
    assert result.returncode == 0, result.stderr
    return (folder / "pipeline.yaml").read_text()


def refusal(folder):
    result = compile_in(folder)
    assert result.returncode == 1
    assert not (folder / "pipeline.yaml").exists()
    return result.stderr


def test_the_committed_pipeline_and_components_are_the_demos(tmp_path):
    main(["init", str(folder := tmp_path / "demo")])
    compile_in(folder, "-o", "pipelines/demo.yaml", "--components", "components")
    for pattern in ("pipelines/*.yaml", "components/*.yaml"):
        ours, theirs = (
            {x.name: x.read_text() for x in each.glob(pattern)} for each in (ROOT, folder)
        )
        assert ours == theirs, "run `make pipelines`"
    model = components.load_component_from_file(str(ROOT / "components/model-1.yaml"))
    assert model.component_spec.outputs["result"].type.startswith("system.Model")


def test_tasks_get_their_pods_settings_and_follow_the_graph(tmp_path):
    cluster = {
        "image": "example.org/teachback:7",
        "image_pull_secrets": ["puller"],
        "secrets": {"keys": ["AWS_SECRET_ACCESS_KEY"]},
        "pods": {
            "default": {"cpu": 0.5, "labels": {"team": "mt"}},
            "training": {
                "cpu": 8,
                "gpus": 2,
                "shared_memory": "1Gi",
                "node_selector": {"pool": "gpu"},
            },
            "decoding": {"gpus": 1, "tolerations": [{"key": "spot", "operator": "Exists"}]},
            "stages": {"teacher-*": {"memory": "64Gi", "scratch": "1Ti", "retries": 9}},
        },
    }
    folder = make_workspace(tmp_path, changes={"cluster": cluster, "back_translation.shards": 2})
    spec, graph = Spec(compiled(folder)), checked(folder)

    assert set(spec.tasks) == {"check", *graph.stages, "publish"}
    for name in graph.stages:
        assert set(networkx.descendants(networkx.DiGraph(spec.waits), name)) == {
            "check",
            *graph.needed_for([name]),
        } - {name}
    kinds = {"bt1-en-ha-2": "Dataset", "teacher-bt1": "Model", "evaluate-final": "Metrics"}
    for name, kind in kinds.items():
        result = spec.component(name)["outputDefinitions"]["artifacts"]["result"]
        assert result["artifactType"]["schemaTitle"] == f"system.{kind}"

    def resources(name):
        found = spec.container(name)["resources"]
        gpus = found.get("accelerator", {}).get("resourceCount")
        return found["resourceCpuRequest"], found["resourceMemoryLimit"], gpus

    assert resources("teacher-bt1") == ("8000m", "64Gi", "2")
    assert resources("bt1-en-ha-2") == ("500m", "2Gi", "1")
    assert resources("evaluate-copy") == resources("check") == ("500m", "2Gi", None)
    teacher = spec.pod("teacher-bt1")
    assert {x["mountPath"]: x["sizeLimit"] for x in teacher["emptyDirMounts"]} == {
        "/scratch": "1Ti",
        "/dev/shm": "1Gi",
    }
    assert teacher["nodeSelector"]["labels"] == {"pool": "gpu"}
    assert teacher["podMetadata"]["labels"]["team"] == "mt"
    assert teacher["imagePullSecret"][0]["secretName"] == "puller"
    assert teacher["secretAsEnv"][0]["secretName"] == "keys"
    assert spec.pod("kd-en-ha")["tolerations"] == [{"key": "spot", "operator": "Exists"}]
    assert {spec.container(name)["image"] for name in spec.tasks} == {"example.org/teachback:7"}
    retry = spec.tasks["teacher-bt1"]["retryPolicy"]
    assert (retry["maxRetryCount"], retry["policy"]) == (9, "POLICY_ALWAYS")
    assert int(retry["backoffMaxDuration"].removesuffix("s")) > 30 * 24 * 3600
    assert not any(task["cachingOptions"] for task in spec.tasks.values())


@pytest.mark.parametrize("cap", [1, 3, 8])
def test_no_more_tasks_than_the_cap_can_ever_run_at_once(cap):
    parents = wiring.nearest_parents(graph_of(minimal_params(["en-ha", "en-zu"])))
    queues = wiring.queues(parents, cap)
    waits = {name: [*own, queues[name]] if name in queues else own for name, own in parents.items()}
    TopologicalSorter(waits).prepare()  # no cycle

    # Dilworth: the most tasks that need not wait for each other, from a largest matching.
    closure = networkx.transitive_closure(networkx.DiGraph(waits))
    sides = networkx.Graph(((a, 0), (b, 1)) for a, b in closure.edges)
    matching = networkx.bipartite.maximum_matching(sides, [x for x in sides if x[1] == 0])
    assert len(waits) - len(matching) // 2 == cap


def test_wmt21_fits_with_its_shards_and_a_larger_graph_gets_advice(tmp_path):
    main(["init", str(tmp_path), "--profile", "wmt21"])
    text = compiled(tmp_path)
    assert "bt2-xh-zu-8" in Spec(text).tasks
    assert len(text.encode()) < MOST_BYTES

    (tmp_path / "pipeline.yaml").unlink()
    edit_params(tmp_path, {"back_translation.shards": 64})
    assert "lower back_translation.shards" in refusal(tmp_path)


def test_the_spec_has_no_credentials_and_nothing_like_a_placeholder(tmp_path):
    awkward = "it's $(HOME) {{inputs}}.txt"
    changes = {"data.monolingual.ha": awkward, "multilingual.objectives": ["mt"]}
    folder = make_workspace(tmp_path, changes=changes)
    shutil.move(folder / "corpus/mono/ha.txt", folder / awkward)
    with (folder / ".dvc/config").open("a") as config:
        config.write("['remote \"a\"']\n url = s3://dvc\n secret_access_key = hush\n")

    text = compiled(folder)

    launch = Spec(text).tasks["check"]["inputs"]["parameters"]["launch"]["runtimeValue"]["constant"]
    assert "hush" not in text
    assert not any(mark in launch for mark in ("$", "{{"))
    assert awkward in json.loads(launch)["params"]

    (folder / "pipeline.yaml").unlink()
    edit_params(folder, {"data.monolingual.ha": "https://me:hush@example.org/ha.txt"})
    assert "holds a password" in refusal(folder)


def test_a_pattern_that_matches_no_stage_is_named(tmp_path):
    folder = make_workspace(tmp_path, changes={"cluster.pods.stages": {"techer-*": {"cpu": 2}}})
    assert "techer-* matches no stage" in refusal(folder)


def test_overrides_keep_comments_and_neighbours():
    params = "training:\n  seed: 1  # lucky\n  dropout: 0.1\n"
    found = with_overrides(params, "{training.seed: 2, student: {training: {updates: 5}}}")
    assert (
        found
        == "training:\n  seed: 2  # lucky\n  dropout: 0.1\nstudent:\n  training:\n    updates: 5\n"
    )
    assert with_overrides(params, " ") == params
    with pytest.raises(UserError, match="write overrides like"):
        with_overrides(params, "training.seed=2")


def test_a_variant_compiles_to_its_own_graph(tmp_path):
    variant = {
        "combination.enabled": False,
        "pretrained.t5.hub": "google-t5/t5-small",
        "distillation.teacher": "t5",
    }
    folder = make_workspace(tmp_path, changes={"variants": {"distilled": variant}})
    assert compile_in(folder, "--variant", "distilled").returncode == 0

    spec = Spec((folder / "pipeline.yaml").read_text())
    assert spec.tasks.keys() == {
        "check",
        "publish",
        *graph_of(minimal_params(changes=variant)).stages,
    }
    assert "pretrained-t5" in spec.waits["kd-en-ha"]


def test_with_several_remotes_one_must_be_the_default(tmp_path):
    with (make_workspace(tmp_path) / ".dvc/config").open("a") as config:
        config.writelines(
            f"['remote \"{name}\"']\n url = s3://{name}\n" for name in ("one", "other")
        )
    assert "dvc remote default" in refusal(tmp_path)
