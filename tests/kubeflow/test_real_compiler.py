"""Our pipelines before KFP's own compiler, from the folder that TEACHBACK_KFP_PROGRAMS names."""

import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import yaml

from support.kfp_spec import Spec
from support.tracking import Workspace
from teachback.cli.main import main
from teachback.kubeflow.compile import spec as sizes

PROGRAMS = os.environ.get("TEACHBACK_KFP_PROGRAMS")
pytestmark = pytest.mark.skipif(not PROGRAMS, reason="TEACHBACK_KFP_PROGRAMS is not set")


def workflow_of(pipeline):
    """KFP's `compiler` command drops the pods' settings. Its test program reads a pipeline as the
    API server does, compiles it, and has Argo validate the Workflow."""
    with TemporaryDirectory() as name:
        data, inside = Path(name, "test_data"), Path(name, "backend")
        source, out = data / "sdk_compiled_pipelines/valid/ours.yaml", data / "compiled-workflows"
        for folder in (source.parent, out, inside):
            folder.mkdir(parents=True)
        source.write_text(pipeline, encoding="utf-8")
        command = [Path(PROGRAMS, "compiler.test").resolve(), "-updateCompiledFiles"]
        command += ["-ginkgo.no-color", "-ginkgo.focus=cacheDisabled 'false'.*ours.yaml"]
        result = subprocess.run(command, cwd=inside, env={}, capture_output=True, text=True)
        if result.returncode:
            raise ValueError(result.stdout + result.stderr)
        return yaml.load((out / source.name).read_bytes(), yaml.CSafeLoader)


@pytest.fixture(scope="module", params=["demo", "wmt21"])
def compiled(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compiled") / request.param
    main(["init", str(folder), "--profile", request.param])
    Workspace(folder, {}).teachback("compile", "--kfp", "2.17.0")
    text = (folder / "pipeline.yaml").read_text()
    return text, workflow_of(text)


def test_the_workflow_is_as_large_as_we_estimate(compiled):
    text, workflow = compiled
    estimate = sizes.Spec(*yaml.load_all(text, yaml.CSafeLoader)).compiled_bytes
    assert estimate == pytest.approx(len(json.dumps(workflow, separators=(",", ":"))), rel=0.01)


def test_each_task_gets_the_component_pod_and_parents_that_the_stand_in_gives_it(compiled):
    spec, workflow = Spec(compiled[0]), compiled[1]["spec"]
    stored = {
        f"{{{{workflow.parameters.{each['name']}}}}}": json.loads(each["value"])
        for each in workflow["arguments"]["parameters"]
    }
    (root,) = (each for each in workflow["templates"] if each["name"] == "root")
    steps = {each["name"]: each for each in root["dag"]["tasks"]}
    assert len(steps) == 2 * len(spec.tasks)
    for key, name in spec.names.items():
        driver = steps[f"{key}-driver"]
        given = {each["name"]: each["value"] for each in driver["arguments"]["parameters"]}
        assert stored[given["component"]] == spec.component(name)
        assert stored[given["container"]] == spec.container(name)
        assert stored[given["kubernetes-config"]] == spec.pod(name)
        parents = driver.get("depends", "").replace(".Succeeded", "").replace("&&", "").split()
        assert {spec.names[each] for each in parents} == set(spec.waits[name])


@pytest.mark.parametrize("compiled", ["demo"], indirect=True)
def test_kfp_2_17_refuses_a_retry_policy(compiled):
    pipeline, platform = yaml.load_all(compiled[0], yaml.CSafeLoader)
    pipeline["root"]["dag"]["tasks"]["check"]["retryPolicy"]["policy"] = "POLICY_ALWAYS"
    with pytest.raises(ValueError, match="Failed to parse spec"):
        workflow_of(yaml.dump_all([pipeline, platform], Dumper=yaml.CSafeDumper))
