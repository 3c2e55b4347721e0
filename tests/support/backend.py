"""KFP's and Argo's own programs, from the folder that TEACHBACK_KFP_PROGRAMS names.

That folder has KFP's apiserver, persistence_agent, scheduledworkflow, driver and launcher-v2;
Argo's workflow-controller and argoexec; `python`, which has ml-metadata; and manifests/, with the
resource definitions of Argo, KFP and Trainer. mysqld, bwrap and the servers of `make services`
must be on PATH. The programs listen on every interface, so run pytest under `unshare --net`.
"""

import asyncio
import base64
import gzip
import json
import os
import socket
import sqlite3
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import boto3
import yaml

from support import kubelet
from support.kube import K8S, Kubectl, kube_api
from support.processes import wait_until
from support.services import Services, running, start_services, wait_for_page

PROGRAMS = os.environ.get("TEACHBACK_KFP_PROGRAMS")
ACCOUNT, PROFILE, HOST = "teachback-runner", "team", "https://127.0.0.1:8443"
_AUDIENCE = "--audience=pipelines.kubeflow.org"
_HARDENED = {
    "runAsNonRoot": True,
    "runAsUser": 65532,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}
_ARGO = {  # what KFP's manifests set
    "executor": {"securityContext": _HARDENED},
    "workflowDefaults": {
        "spec": {"templateDefaults": {"retryStrategy": {"limit": "2", "retryPolicy": "OnError"}}}
    },
    "artifactRepository": {
        "archiveLogs": True,
        "s3": {
            "endpoint": "seaweedfs.kubeflow.svc:9000",
            "bucket": "mlpipeline",
            "insecure": True,
            "keyFormat": "private-artifacts/{{workflow.namespace}}/{{workflow.name}}/"
            + "".join(f"{{{{workflow.creationTimestamp.{x}}}}}/" for x in "Ymd")
            + "{{pod.name}}",
            "accessKeySecret": {"name": "mlpipeline-minio-artifact", "key": "accesskey"},
            "secretKeySecret": {"name": "mlpipeline-minio-artifact", "key": "secretkey"},
        },
    },
}
_POD_DEFAULTS = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: poddefaults.kubeflow.org}
spec:
  group: kubeflow.org
  scope: Namespaced
  names: {kind: PodDefault, plural: poddefaults}
  versions:
  - {name: v1alpha1, served: true, storage: true,
     schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
"""


@dataclass(frozen=True)
class Backend:
    folder: Path
    services: Services
    namespace: str  # of the runs

    @property
    def kubectl(self):
        return Kubectl(self.folder)

    @property
    def environment(self):
        """A user's: a private authority, and a command that prints a token for ten minutes."""
        command = f"kubectl --kubeconfig={self.kubectl.config} --cache-dir={self.folder}/cache"
        command += f" -n {self.namespace} create token ada --duration=10m {_AUDIENCE}"
        authority = str(self.folder / "ingress.crt")
        return {"REQUESTS_CA_BUNDLE": authority, "TEACHBACK_KFP_TOKEN_COMMAND": command}

    def listed(self, *kind):
        """Oldest first."""
        items = json.loads(self.kubectl.output("-n", self.namespace, "get", *kind, "-ojson"))[
            "items"
        ]
        return sorted(items, key=lambda each: each["metadata"]["creationTimestamp"])

    def pods_running(self, word, project=""):
        """The names of those with that word in a container's command."""
        return [
            pod["metadata"]["name"]
            for pod in self.listed("pods", "--field-selector=status.phase=Running")
            if project in pod["metadata"]["name"]
            and any(
                word in " ".join(x["command"] + x.get("args", []))
                for x in pod["spec"]["containers"]
            )
        ]

    def logs(self, pattern):
        return "".join(each.read_text() for each in sorted((self.folder / "pods").glob(pattern)))

    def artifacts(self, run_id):
        """From KFP's own store: each one's type and metadata, by its task's name."""
        query = """
            SELECT task.string_value, Type.name, p.name, coalesce(p.string_value, p.double_value)
            FROM Context JOIN Association ON context_id = Context.id
            JOIN Event USING (execution_id) JOIN ExecutionProperty task USING (execution_id)
            JOIN Artifact ON Artifact.id = Event.artifact_id JOIN Type ON Type.id = Artifact.type_id
            JOIN ArtifactProperty p ON p.artifact_id = Artifact.id
            WHERE Context.name = ? AND Event.type = 4 AND task.name = 'display_name'
            AND Artifact.uri NOT LIKE '%executor-logs%'"""
        found = {}
        with closing(sqlite3.connect(self.folder / "metadata.db")) as store:
            for task, kind, key, value in store.execute(query, [run_id]):
                found.setdefault(task, {"type": kind})[key] = value
        return found


def stored_bytes(workflow):
    """As Argo counts them against its limit, once it has had to compress the nodes."""
    status = dict(workflow["status"])
    if nodes := status.pop("nodes", None):
        status["compressedNodes"] = base64.b64encode(gzip.compress(_json(nodes), 6)).decode()
    return len(_json(workflow | {"status": status}))


def _json(value):
    return json.dumps(value, separators=(",", ":")).encode()


@contextmanager
def start_backend(folder, is_multi_user):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run it under `unshare --net`"
    programs, bridge = Path(PROGRAMS).resolve(), kubelet.BRIDGE
    kubelet.ip(f"link set lo up\nlink add {bridge} up type bridge")
    kubelet.ip(f"addr add {kubelet.GATEWAY}/16 dev {bridge}")
    with ExitStack() as stack:
        stack.callback(kubelet.ip, f"link delete {bridge}")
        hosts = "mlflow.teachback:5000,127.0.0.1:*"
        services = stack.enter_context(start_services(MLFLOW_SERVER_ALLOWED_HOSTS=hosts))
        kubectl = stack.enter_context(kube_api(folder))
        backend = Backend(folder, services, PROFILE if is_multi_user else "kubeflow")
        _install(backend, programs)
        stack.enter_context(_forwarding(backend))
        environment = os.environ | {
            "KUBECONFIG": str(kubectl.config),
            "AWS_EC2_METADATA_DISABLED": "true",
            "PYTHONPATH": os.pathsep.join(sys.path),
        }

        def start(name, command, **settings):
            log, options = folder / f"{name}.log", {"cwd": folder, "env": environment | settings}
            return stack.enter_context(running(command.split(), log, **options)), log

        config, here = f"--kubeconfig={kubectl.config}", Path(__file__).parent
        mysqld = f"mysqld --no-defaults --user=root --datadir={folder}/mysql"
        subprocess.run([*mysqld.split(), "--initialize-insecure"], check=True, capture_output=True)
        start("mysql", f"{mysqld} --bind-address=127.0.0.1 --mysqlx=0 --socket={folder}/mysql.sock")
        store = f"{here}/metadata_server.py metadata.db {kubelet.GATEWAY}:8080"
        start("metadata", f"{programs}/python -I {store}")
        controllers = "garbagecollector,job,serviceaccount,root-ca-cert-publisher"
        start(
            "controllers",
            f"kube-controller-manager {config} --controllers={controllers} --secure-port=0 "
            f"--leader-elect=false --root-ca-file={kubectl.authority}",
        )
        start("kubelet", f"{sys.executable} -P -m support.kubelet {folder} {programs}")
        start(
            "argo",
            f"{programs}/workflow-controller {config} -n kubeflow --executor-image=argoexec",
            LEADER_ELECTION_DISABLE="true",
            DEFAULT_REQUEUE_TIME="4s",
        )
        (folder / "config.json").write_text(json.dumps(_api_settings(backend)))
        server = start("apiserver", f"{programs}/apiserver --config={folder} -logtostderr")
        wait_for_page("http://127.0.0.1:8888/apis/v2beta1/healthz", *server)

        (tokens := folder / "agent").mkdir()
        token = kubectl.output(
            "-n", "kubeflow", "create", "token", "agent", "--duration=24h", _AUDIENCE
        )
        (tokens / "persistenceagent-sa-token").write_text(token)
        sandbox = f"bwrap --dev-bind / / --tmpfs /run --bind {tokens} /run/secrets/kubeflow/tokens"
        client = f"{config} --mlPipelineAPIServerName=127.0.0.1"
        start("agent", f"{sandbox} {programs}/persistence_agent {client}")
        start("schedules", f"{programs}/scheduledworkflow {client} --metricsPort=9091")
        yield backend


def _api_settings(backend):
    keys, is_multi_user = backend.services.credentials, backend.namespace == PROFILE
    return {
        "DBDriverName": "mysql",
        "DBConfig": {
            "MySQLConfig": {"DBName": "kfp", "Host": "127.0.0.1", "GroupConcatMaxLen": "4194304"},
            "ConMaxLifeTime": "120s",
        },
        "ObjectStoreConfig": {
            "AccessKey": keys["AWS_ACCESS_KEY_ID"],
            "SecretAccessKey": keys["AWS_SECRET_ACCESS_KEY"],
            "BucketName": "mlpipeline",
            "Host": backend.services.s3,
        },
        "InitConnectionTimeout": "3m",
        "TAG_NAME": "2.17.0",
        "POD_NAMESPACE": "kubeflow",
        "MULTIUSER": str(is_multi_user).lower(),
        "ML_PIPELINE_VISUALIZATIONSERVER_SERVICE_HOST": "127.0.0.1",
        "ML_PIPELINE_VISUALIZATIONSERVER_SERVICE_PORT": "1",
    }


def _install(backend, programs):
    """Runs have the roles in k8s/ and no others, under the Pod Security standard `restricted`."""
    run, namespace, keys = backend.kubectl.output, backend.namespace, backend.services.credentials

    def create(where, kind, name, values):
        literals = (f"--from-literal={key}={value}" for key, value in values.items())
        run("-n", where, "create", *kind.split(), name, *literals)

    run("apply", "--server-side", "--filename", programs / "manifests")
    run("apply", "--filename=-", text=_POD_DEFAULTS)
    established = ("wait", "crd", "--all", "--for=condition=established")
    wait_until(lambda: backend.kubectl(*established).returncode == 0)
    for name in {"kubeflow", namespace}:
        run("create", "namespace", name)
    run("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
    for overlay in ("profile" if namespace == PROFILE else "shared", "trainer"):
        run("-n", namespace, "apply", "--kustomize", K8S / "overlays" / overlay)
    admin = "--clusterrole=cluster-admin"
    for where, name, kind in ((namespace, "ada", "role"), ("kubeflow", "agent", "clusterrole")):
        run("-n", where, "create", "serviceaccount", name)
        run(
            "-n", where, "create", f"{kind}binding", name, admin, f"--serviceaccount={where}:{name}"
        )
    argo = {key: yaml.safe_dump(value) for key, value in _ARGO.items()}
    create("kubeflow", "configmap", "workflow-controller-configmap", argo)
    access = {"accesskey": keys["AWS_ACCESS_KEY_ID"], "secretkey": keys["AWS_SECRET_ACCESS_KEY"]}
    create(namespace, "secret generic", "mlpipeline-minio-artifact", access)
    addresses = {
        "TEACHBACK_S3_ENDPOINT": "http://s3.teachback:8333",
        "MLFLOW_TRACKING_URI": "http://mlflow.teachback:5000",
        "MLFLOW_TRACKING_USERNAME": "teachback",
    }
    create(namespace, "secret generic", "teachback", keys | addresses)
    s3 = boto3.Session(*access.values()).client("s3", endpoint_url=backend.services.s3)
    s3.create_bucket(Bucket="mlpipeline")


@contextmanager
def _forwarding(backend):
    """The Services, and an ingress whose certificate no public authority has signed."""
    command = """openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes
        -keyout ingress.key -out ingress.crt -subj /CN=kfp -addext subjectAltName=IP:127.0.0.1"""
    subprocess.run(command.split(), cwd=backend.folder, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(backend.folder / "ingress.crt", backend.folder / "ingress.key")
    s3, mlflow = (int(x.rpartition(":")[2]) for x in (backend.services.s3, backend.services.mlflow))

    async def copy(reader, writer):
        with closing(writer):
            while chunk := await reader.read(1 << 16):
                writer.write(chunk)
                await writer.drain()

    def to(port):
        async def connect(reader, writer):
            theirs = await asyncio.open_connection("127.0.0.1", port)
            both = copy(reader, theirs[1]), copy(theirs[0], writer)
            await asyncio.gather(*both, return_exceptions=True)

        return connect

    loop = asyncio.new_event_loop()
    servers = [asyncio.start_server(to(8888), "127.0.0.1", 8443, ssl=tls)]
    for port, target in {8333: s3, 9000: s3, 5000: mlflow}.items():
        servers.append(asyncio.start_server(to(target), kubelet.GATEWAY, port))
    servers = list(map(loop.run_until_complete, servers))
    (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        for server in servers:
            server.close()
