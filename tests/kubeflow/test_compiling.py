import json
import random
import shutil
from graphlib import TopologicalSorter
from pathlib import Path

import networkx
import pytest
import yaml
from kfp import components, dsl

from support.kfp_spec import Spec
from support.tracking import Workspace
from support.workspaces import (
    checked,
    edit_params,
    graph_in,
    graph_of,
    make_workspace,
    minimal_params,
)
from teachback.cli.main import main
from teachback.config.cluster import Cluster
from teachback.config.overrides import with_overrides
from teachback.errors import UserError
from teachback.kubeflow.compile import edges
from teachback.kubeflow.compile.components import stage_component
from teachback.kubeflow.compile.parts import divide
from teachback.kubeflow.compile.pod_groups import group_stages
from teachback.kubeflow.messages import Baton, Launch
from teachback.kubeflow.resources import pods_of
from teachback.kubeflow.tasks.executor import local_path
from teachback.stages.job import Input, Job, Kind, Output, Role, SystemPath
from teachback.stages.record import job_types

ROOT = Path(__file__).parents[2]


def compiled(folder, *flags):
    Workspace(folder, {}).teachback("compile", *flags)
    return (folder / "pipeline.yaml").read_text()


def refusal(folder, *flags):
    message = Workspace(folder, {}).teachback("compile", *flags, succeeds=False)
    assert not (folder / "pipeline.yaml").exists()
    return message


def with_remote(folder, **settings):
    lines = "".join(f" {key} = {value}\n" for key, value in settings.items())
    with (folder / ".dvc/config").open("a") as config:
        config.write(f"['remote \"a\"']\n{lines}")
    return folder


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    main(["init", str(folder := tmp_path_factory.mktemp("compiled") / "demo")])
    flags = ("-o", "pipelines/demo.yaml", "--components", "components")
    Workspace(folder, {}).teachback("compile", *flags)
    return folder


def test_the_committed_pipeline_and_components_are_the_demos(demo):
    for pattern in ("pipelines/*.yaml", "components/*.yaml"):
        ours, theirs = (
            {x.name: x.read_text() for x in each.glob(pattern)} for each in (ROOT, demo)
        )
        assert [x for x in ours | theirs if ours.get(x) != theirs.get(x)] == [], "`make pipelines`"


def test_each_kind_has_a_described_component_with_named_and_typed_inputs(demo):
    loaded = {
        path.stem: components.load_component_from_file(str(path))
        for path in (demo / "components").glob("*.yaml")
    }
    assert len(loaded) == len(list(job_types())) + 2
    assert all(each.description for each in loaded.values())
    teacher = loaded["train-multilingual"].component_spec
    types = {key: x.type.split("@")[0] for key, x in (teacher.inputs | teacher.outputs).items()}
    assert types["bitext"] == types["monolingual"] == types["vocabulary"] == "system.Dataset"
    assert types["start_from"] == types["model"] == "system.Model"


def test_a_new_kind_needs_only_its_own_declaration():
    class PruneModel(Job):
        """Removes attention heads."""

        kind = Kind("prune", Role.DATA, version=1)
        model: Input[SystemPath]
        text: Input[list[Path]]
        out: Output[SystemPath]

    made = stage_component(PruneModel, "image")
    assert (made.name, made.description) == ("prune-model", "Removes attention heads.")
    assert made.component_spec.inputs["model_in"].type.startswith("system.Model")
    assert made.component_spec.inputs["text"].type.startswith("system.Dataset")
    assert made.component_spec.outputs["model"].type.startswith("system.Model")


def test_the_demos_graph_reads_like_the_paper_as_the_backend_sees_it(demo):
    spec, graph = Spec((demo / "pipelines/demo.yaml").read_text()), checked(demo)
    assert spec.faults() == set()
    assert sorted(x for name in spec.tasks for x in spec.stages(name)) == sorted(graph.stages)
    for name, stage in graph.stages.items():
        assert spec.needed_for(task := spec.task_of(name)) >= set(
            map(spec.task_of, graph.parents(stage))
        )
        is_model = any("models" in path.parts for path in stage.job.outputs)
        assert (spec.output_type(task) == "Model") == is_model
        if stage.job.resumes:
            assert task == name
    assert spec.feeds("student-en-ha-kd1").items() >= {
        ("kd", "kd-en-ha"),
        ("bt", "bt2-en-ha"),
        ("bitext", "prepare-en-ha"),
    }
    bitext = {x for key, x in spec.feeds("multilingual-mt").items() if key.startswith("bitext")}
    assert bitext == {f"prepare-{pair}" for pair in ("bn-hi", "en-de", "en-ha", "xh-zu")}
    assert (spec.output_type("evaluate"), spec.output_type("publish")) == ("Metrics", "HTML")
    assert len(spec.stages("ingest")) > 10


def test_the_stand_in_notices_what_the_backend_would_get_wrong(demo):
    pipeline, platform = yaml.load_all((demo / "pipelines/demo.yaml").read_text(), yaml.CSafeLoader)
    for each in pipeline["deploymentSpec"]["executors"].values():
        each["container"]["args"] = ["{{$.outputs.output_file}}"]
    faults = Spec(yaml.dump_all([pipeline, platform], Dumper=yaml.CSafeDumper)).faults()
    assert "{{$.outputs.output_file}} is never replaced" in faults
    assert "teacher-bt1 gets another component's outputDefinitions" in faults


@pytest.mark.parametrize("scheme", ["minio", "s3", "gs"])
def test_an_artifact_is_where_kfps_own_sdk_looks_for_it(scheme):
    uri = f"{scheme}://bucket/v2/run/model"
    assert str(local_path(uri)) == dsl.Artifact(uri=uri).path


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
    spec = Spec(compiled(folder))

    assert spec.faults() == set()
    assert [spec.task_of(f"bt1-en-ha-{n}") for n in (1, 2)] == ["bt1-en-ha-1", "bt1-en-ha-2"]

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
    (secret,) = teacher["secretAsEnv"]
    assert secret["secretName"] == "keys"
    assert not secret["keyToEnv"][0]["envVar"].startswith("AWS_")  # which the launcher would read
    assert spec.pod("kd-en-ha")["tolerations"] == [{"key": "spot", "operator": "Exists"}]
    assert {spec.container(name)["image"] for name in spec.tasks} == {"example.org/teachback:7"}
    retry = spec.tasks["teacher-bt1"]["retryPolicy"]
    assert (retry["maxRetryCount"], retry["policy"]) == (9, "POLICY_ALWAYS")
    assert int(retry["backoffMaxDuration"].removesuffix("s")) > 30 * 24 * 3600
    for name in ("check", "prepare-en-ha"):  # where a mistake in the settings shows
        assert spec.tasks[name]["retryPolicy"]["policy"] == "POLICY_ON_ERROR"
    assert not any(task["cachingOptions"] for task in spec.tasks.values())


@pytest.mark.parametrize("cap", [1, 3, 8])
def test_no_more_tasks_than_the_cap_can_ever_run_at_once(cap):
    graph = graph_of(minimal_params(["en-ha", "en-zu"]))
    feeds = edges.feeds_of(graph, group_stages(graph, pods_of(graph, Cluster())))
    parents = edges.parents_of(edges.connect(feeds, "check", "publish"))
    queues = edges.queues(parents, cap)
    waits = {name: [*own, queues[name]] if name in queues else own for name, own in parents.items()}
    TopologicalSorter(waits).prepare()  # no cycle

    # Dilworth: the most tasks that need not wait for each other, from a largest matching.
    closure = networkx.transitive_closure(networkx.DiGraph(waits))
    sides = networkx.Graph(((a, 0), (b, 1)) for a, b in closure.edges)
    matching = networkx.bipartite.maximum_matching(sides, [x for x in sides if x[1] == 0])
    assert len(waits) - len(matching) // 2 == cap


def test_wmt21_has_a_pod_for_each_of_sixteen_shards(tmp_path):
    main(["init", str(tmp_path), "--profile", "wmt21"])
    edit_params(tmp_path, {"back_translation.shards": 16, "distillation.shards": 16})
    assert "runs of which each starts the next" in Workspace(tmp_path, {}).teachback("compile")
    spec = Spec((tmp_path / "pipeline.yaml").read_text())
    assert spec.faults() == set()
    assert spec.needed_for("hand-over") == spec.tasks.keys()
    tasks = group_stages(graph := graph_in(tmp_path), pods_of(graph, Cluster()))
    assert {f"bt2-xh-zu-{n}" for n in range(1, 17)} < {task.name for task in tasks}


def test_thirty_pairs_go_as_runs_that_fit_with_each_stage_after_its_parents():
    languages = (
        "af am ar bg bn cs da de el es et fi fr gu ha he hi hr hu id is it ka kk lt lv ml mr"
    )
    pairs = [f"en-{each}" for each in [*languages.split(), "nl", "pl"]]
    graph, done = graph_of(minimal_params(pairs, ["en", *languages.split()])), set()
    parts = list(divide(graph, group_stages(graph, pods_of(graph, Cluster())), None, "launch"))

    assert [part.is_last for part in parts] == [False] * (len(parts) - 1) + [True]
    for part in parts:
        assert part.fits()
        order = networkx.DiGraph(edges.parents_of(part.feeds))
        for name, task in part.tasks.items():
            before = (part.tasks[x] for x in networkx.descendants(order, name) if x in part.tasks)
            known = done.union(stage.name for each in before for stage in each.stages)
            assert all(known.issuperset(graph.parents(stage)) for stage in task.stages)
        done.update(stage.name for task in part.tasks.values() for stage in task.stages)
    assert done == graph.stages.keys()


def test_a_long_argument_is_packed_and_one_that_cannot_be_passed_is_refused():
    def baton(name):
        return Baton(project="p", remote="", remote_options={}, name=name, previous="")

    packed = baton("corpus/parallel " * 20_000).as_argument()
    assert len(packed) < 10_000
    assert Baton.from_argument(packed) == baton("corpus/parallel " * 20_000)
    with pytest.raises(UserError, match="more sources than KFP can pass on"):
        baton(random.Random(0).randbytes(100_000).hex()).as_argument()


def test_a_task_that_waits_for_several_nodes_holds_no_gpu(tmp_path):
    pods = {"stages": {"teacher-*": {"nodes": 4, "gpus": 8}, "bt1-*": {"nodes": 2, "gpus": 1}}}
    spec = Spec(compiled(make_workspace(tmp_path, changes={"cluster.pods": pods})))
    assert (spec.gpus("teacher-bt1"), spec.gpus("bt1-en-ha")) == (0, 1)


def test_an_earlier_kfp_gets_no_retry_policy_and_one_too_old_is_refused(tmp_path):
    folder = make_workspace(tmp_path)
    assert "needs KFP 2.16" in refusal(folder, "--kfp", "2.15.0")
    assert "write a version" in refusal(folder, "--kfp", "latest")
    assert "POLICY_" not in compiled(folder, "--kfp", "2.17.0")


@pytest.mark.parametrize(
    ("remote", "message"),
    [
        ({"url": "s3://dvc", "version_aware": "true"}, "is version_aware"),
        ({"url": "remote://absent/mt"}, "cannot resolve"),
        ({"url": "../store"}, "is a folder on this machine"),
    ],
)
def test_a_remote_that_pods_cannot_use_is_refused(tmp_path, remote, message):
    assert message in refusal(with_remote(make_workspace(tmp_path), **remote))


def test_the_spec_has_no_credentials_and_nothing_like_a_placeholder(tmp_path):
    awkward = "it's $(HOME) {{inputs}}.txt"
    changes = {"data.monolingual.ha": awkward, "multilingual.objectives": ["mt"]}
    folder = make_workspace(tmp_path, changes=changes)
    shutil.move(folder / "corpus/mono/ha.txt", folder / awkward)
    with (folder / "params.yaml").open("a", encoding="utf-8") as params:
        params.write(adlam := "\n# \U0001e900\U0001e923\n")
    text = compiled(with_remote(folder, url="s3://dvc", secret_access_key="hush", sse="AES256"))

    launch = Spec(text).component("check")["inputDefinitions"]["parameters"]["launch"]
    launch = launch["defaultValue"]
    assert json.loads(launch)["remote_options"] == {"sse": "AES256"}
    assert "hush" not in text
    assert not any(mark in launch for mark in ("$", "{{"))
    assert max(launch) <= "\uffff"  # all that KFP's connection to MySQL carries
    assert all(each in Launch.model_validate_json(launch).params for each in (awkward, adlam))

    (folder / "pipeline.yaml").unlink()
    edit_params(folder, {"data.monolingual.ha": "https://me:hush@example.org/ha.txt"})
    assert "has a password" in refusal(folder)
    url = {"path": "https://me:${HA_PASSWORD}@example.org/ha.txt", "sha256": "0" * 64}
    edit_params(folder, {"data.monolingual.ha": url})
    assert "needs HA_PASSWORD, which pods would not have" in refusal(folder)


def test_the_kind_scripts_recipe_compiles_with_every_step(tmp_path):
    main(["init", str(tmp_path)])
    shutil.copy(ROOT / "k8s/kind-params.yaml", tmp_path / "params.yaml")
    spec = Spec(compiled(tmp_path, "--kfp", "2.17.0"))
    assert {"teacher-bt1", "bt2-en-ha-2", "kd-en-ha", "combination-en-ha"} < spec.tasks.keys()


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
        "pretrained.t5": {"hub": "google-t5/t5-small", "revision": "0" * 40},
        "distillation.teacher": "t5",
    }
    folder = make_workspace(tmp_path, changes={"variants": {"distilled": variant}})
    spec = Spec(compiled(folder, "--variant", "distilled"))
    stages = {stage for name in spec.tasks for stage in spec.stages(name)}
    assert stages == graph_of(minimal_params(changes=variant)).stages.keys()
    assert "pretrained-t5" in spec.waits["kd-en-ha"]


def test_a_source_must_be_on_the_remote_that_pods_use(tmp_path):
    folder = make_workspace(tmp_path, changes={"data.monolingual.ha": "remote://other/ha.txt"})
    assert "dvc remote default other" in refusal(with_remote(folder, url="s3://dvc"))


def test_with_several_remotes_one_must_be_the_default(tmp_path):
    with (make_workspace(tmp_path) / ".dvc/config").open("a") as config:
        config.writelines(
            f"['remote \"{name}\"']\n url = s3://{name}\n" for name in ("one", "other")
        )
    assert "dvc remote default" in refusal(tmp_path)
