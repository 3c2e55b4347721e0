"""k8s/, before a real API server on loopback."""

import base64
import json
import os
import subprocess

import pytest
import yaml

from support.kfp_spec import Spec
from support.kube import K8S, kube_api
from support.tracking import Workspace
from support.workspaces import make_workspace
from teachback.cli.main import build_app
from teachback.config.cluster import Cluster

pytestmark = pytest.mark.services
DRY_RUN = ["apply", "--dry-run=server", "--warnings-as-errors"]


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    with kube_api(tmp_path_factory.mktemp("kubernetes")) as call:
        for name in ("kubeflow", "team"):
            call("create", "namespace", name)
        call("apply", "--filename", K8S / "servers/namespace.yaml")
        yield call


def rendered(kubectl, overlay):
    return list(yaml.safe_load_all(kubectl("kustomize", K8S / "overlays" / overlay).stdout))


def test_the_standalone_overlay_passes_restricted_pod_security(kubectl):
    result = kubectl(*DRY_RUN, "--kustomize", K8S / "overlays/standalone")
    assert (result.returncode, result.stderr) == (0, "")

    deployments = [x for x in rendered(kubectl, "standalone") if x["kind"] == "Deployment"]
    assert len(deployments) == 3
    del deployments[0]["spec"]["template"]["spec"]["containers"][0]["securityContext"]
    spoilt = kubectl(*DRY_RUN, "--filename=-", text=json.dumps(deployments[0]))
    assert spoilt.returncode
    assert "restricted" in spoilt.stderr


def test_every_tasks_pod_passes_restricted_pod_security(kubectl, tmp_path):
    training = {"gpus": 2, "shared_memory": "1Gi", "tolerations": [{"operator": "Exists"}]}
    folder = make_workspace(tmp_path, changes={"cluster.pods.training": training})
    Workspace(folder, {}).teachback("compile")
    spec = Spec((folder / "pipeline.yaml").read_text())
    kubectl("-n", "teachback", "create", "serviceaccount", "default")

    def create(pods):
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": pods})
        return kubectl("-n", "teachback", "create", *DRY_RUN[1:], "--filename=-", text=text)

    result = create([spec.kubernetes_pod(name) for name in spec.tasks])
    assert (result.stderr, result.stdout.count("created")) == ("", len(spec.tasks))
    del spec.pod("check")["securityContext"]
    assert "runAsNonRoot != true" in create([spec.kubernetes_pod("check")]).stderr


def test_the_script_gives_servers_and_pods_the_same_passwords_and_keeps_them(kubectl, tmp_path):
    environment = os.environ | {"KUBECONFIG": str(kubectl.config), "HOME": str(tmp_path)}

    def secret(namespace, name):
        data = json.loads(kubectl("-n", namespace, "get", "secret", name, "-ojson").stdout)["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def generate(runs):
        command = ["sh", K8S / "secrets.sh", tmp_path / "env", runs]
        subprocess.run(command, env=environment, check=True)
        return secret("teachback", "teachback-servers"), secret(runs or "kubeflow", "teachback")

    servers, pods = generate("")
    password = servers["MLFLOW_TRACKING_PASSWORD"]
    assert len(password) == 32
    assert pods["MLFLOW_TRACKING_PASSWORD"] == password
    assert pods.keys() <= set(Cluster().secrets["teachback"])
    assert f"MLFLOW_TRACKING_PASSWORD={password}\n" in (tmp_path / "env").read_text()
    assert generate("team") == (servers, pods)
    assert "team" in kubectl.output("get", "namespaces", "--selector=teachback/runs=true")


def test_no_password_has_a_default(kubectl):
    objects = rendered(kubectl, "standalone")
    assert "Secret" not in {each["kind"] for each in objects}
    pods = [x["spec"]["template"]["spec"] for x in objects if x["kind"] == "Deployment"]
    hidden = [
        x
        for pod in pods
        for x in pod["containers"][0]["env"]
        if "PASSWORD" in x["name"] or "KEY" in x["name"]
    ]
    assert len(hidden) == 7
    assert all("secretKeyRef" in each["valueFrom"] for each in hidden)


def test_the_shared_overlay_needs_rights_in_one_namespace_only(kubectl):
    # What Kubernetes' and Argo's controllers would gather into the role `admin`.
    argo = {"apiGroups": ["argoproj.io"], "resources": ["workflowtaskresults"], "verbs": ["*"]}
    role = {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": "argo"},
    }
    kubectl("apply", "--filename=-", text=json.dumps(role | {"rules": [argo]}))
    parts = [f"system:aggregate-to-{each}" for each in ("admin", "edit", "view")]
    for number, name in enumerate([*parts, "argo"]):
        kubectl(
            "-n", "team", "create", "rolebinding", number, f"--clusterrole={name}", "--user=ada"
        )

    def apply(overlay, *flags):
        return kubectl("--as=ada", *flags, *DRY_RUN, "--kustomize", K8S / "overlays" / overlay)

    assert apply("standalone").returncode
    # For real, because a binding to a role that is only a dry run is refused.
    made = kubectl(
        "--as=ada", "-n", "team", "apply", "--warnings-as-errors", "-k", K8S / "overlays/shared"
    )
    assert (made.returncode, made.stderr) == (0, "")
    assert apply("shared", "-n", "team").returncode == 0


def test_the_translation_service_passes_restricted_pod_security(kubectl):
    result = kubectl("-n", "teachback", *DRY_RUN, "--kustomize", K8S / "serve")
    assert (result.returncode, result.stderr) == (0, "")

    objects = yaml.safe_load_all(kubectl("kustomize", K8S / "serve").stdout)
    (pod,) = (x["spec"]["template"]["spec"] for x in objects if x["kind"] == "Deployment")
    (container,) = pod["containers"]
    _, flags, _ = build_app().parse_args(container["command"][1:])
    flags.apply_defaults()
    assert flags.arguments["port"] == container["startupProbe"]["httpGet"]["port"]
    (key,) = container["env"]
    assert (key["name"], *key["valueFrom"]) == ("TEACHBACK_API_KEY", "secretKeyRef")
    assert "memory" in container["resources"]["limits"]
