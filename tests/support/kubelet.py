"""Stands in for a kubelet: it runs each pod's containers under bubblewrap, as their spec says.

Every image is this machine's own programs. It also applies PodDefaults, as Kubeflow's webhook
would, and makes a Job of each TrainJob, as Trainer and JobSet would. It sets no resource limits.
"""

import base64
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import requests

import teachback

GATEWAY, BRIDGE = "10.77.0.1", "pods"
SERVICES = [
    *("seaweedfs.kubeflow", "seaweedfs.kubeflow.svc", "s3.teachback", "mlflow.teachback"),
    *("ml-pipeline.kubeflow", "ml-pipeline.kubeflow.svc.cluster.local"),
    "metadata-grpc-service.kubeflow.svc.cluster.local",
]
_TRAINER = "/apis/trainer.kubeflow.org/v1alpha1"
_INDEX = "batch.kubernetes.io/job-completion-index"
_SOURCE = Path(teachback.__file__).parents[1]
_TASK_IMAGE = {  # as in components/Dockerfile
    **dict.fromkeys(["HOME", "TMPDIR"], "/scratch"),
    **dict.fromkeys(["DVC_NO_ANALYTICS", "PYTHONUNBUFFERED"], "1"),
    "USER": "teachback",
    "DVC_SITE_CACHE_DIR": "/scratch/.dvc-site",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "PYTHONPATH": str(_SOURCE),
}
_QUIET = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "OMP_NUM_THREADS": "1",
}


class Api:
    def __init__(self, kubeconfig):
        config = json.loads(kubeconfig.read_text())
        self.cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        self._headers = {"Authorization": f"Bearer {user['token']}"}

    def __call__(self, method, path, body=None, **options):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        response = requests.request(
            method,
            self.cluster["server"] + path,
            json=body,
            headers=self._headers | {"Content-Type": kind},
            verify=self.cluster["certificate-authority"],
            **options,
        )
        assert response.ok or response.status_code in (404, 409), response.text
        return response

    def watch(self, path, react):
        while True:
            for line in self("GET", f"{path}?watch=1", stream=True).iter_lines(chunk_size=None):
                event = json.loads(line)
                react(event["type"], event["object"])


class Kubelet:
    def __init__(self, folder, programs):
        self.api, self.folder, self.programs = Api(folder / "kubeconfig"), folder, programs
        self.room, self.links = threading.Semaphore(8), count()
        self.subnets, self._pods = {}, {}

    def on_pod(self, event, pod):
        uid = pod["metadata"]["uid"]
        if event == "DELETED" or "deletionTimestamp" in pod["metadata"]:
            if uid in self._pods:
                self._pods[uid].stop()
        elif uid not in self._pods and pod["status"]["phase"] == "Pending":
            self._pods[uid] = _Pod(self, pod)
            threading.Thread(target=self._pods[uid].run, daemon=True).start()

    def on_train_job(self, event, job):
        if event != "ADDED":
            return
        about, trainer = job["metadata"], job["spec"]["trainer"]
        (patch,) = job["spec"]["runtimePatches"]
        (nodes,) = patch["trainingRuntimeSpec"]["template"]["spec"]["replicatedJobs"]
        template, name = nodes["template"]["spec"]["template"], about["name"]
        template["spec"] |= {"restartPolicy": "Never", "subdomain": name}
        told = {
            "PET_NNODES": str(trainer["numNodes"]),
            "PET_NPROC_PER_NODE": "1",
            "PET_MASTER_ADDR": f"{name}-node-0-0.{name}",
            "PET_MASTER_PORT": "29500",
        }
        rank = {"fieldRef": {"fieldPath": f"metadata.annotations['{_INDEX}']"}}
        environment = [{"name": key, "value": value} for key, value in told.items()]
        environment += [*trainer["env"], {"name": "PET_NODE_RANK", "valueFrom": rank}]
        (container,) = template["spec"]["containers"]
        container |= {key: trainer[key] for key in ("image", "command")}
        container |= {"env": environment, "resources": trainer["resourcesPerNode"]}
        spec = dict.fromkeys(["completions", "parallelism"], trainer["numNodes"])
        spec |= {"completionMode": "Indexed", "template": template}
        owner = {key: (job | about)[key] for key in ("apiVersion", "kind", "name", "uid")}
        made = {"metadata": {"name": f"{name}-node-0", "ownerReferences": [owner]}, "spec": spec}
        self.api("POST", f"/apis/batch/v1/namespaces/{about['namespace']}/jobs", made)

    def on_job(self, _, job):
        about = job["metadata"]
        path = f"{_TRAINER}/namespaces/{about['namespace']}/trainjobs"
        for each in job["status"].get("conditions", []):
            if each["type"] in ("Complete", "Failed"):
                del each["lastProbeTime"]
                name = about["ownerReferences"][0]["name"]
                self.api("PATCH", f"{path}/{name}/status", {"status": {"conditions": [each]}})


class _Pod:
    def __init__(self, kubelet, pod):
        self._kubelet, self._about, self._spec = kubelet, pod["metadata"], pod["spec"]
        self._path = f"/api/v1/namespaces/{self._about['namespace']}"
        self._folder = kubelet.folder / "pods" / self._about["name"]
        self._processes, self._is_stopped, self._enter = [], False, []
        self._hosts = f"127.0.0.1 localhost\n{GATEWAY} {' '.join(SERVICES)}\n"

    def stop(self):
        """As when its node is lost."""
        self._is_stopped = True
        for process in self._processes:
            process.kill()

    def run(self):
        with ExitStack() as stack:
            is_node = "subdomain" in self._spec
            stack.enter_context(self._own_network() if is_node else self._kubelet.room)
            # In memory, since each pod copies Argo's executor and KFP's launcher into one.
            self._volumes = Path(stack.enter_context(TemporaryDirectory(dir="/dev/shm")))
            self._folder.mkdir(parents=True, exist_ok=True)  # Argo may use a name again
            self._apply_defaults()
            for volume in self._spec["volumes"]:
                self._fill(volume)
            (self._folder / "hosts").write_text(self._hosts)
            inits = []
            for container in self._spec.get("initContainers", []):
                inits.append(_status(container, self._start(container).wait()))
                if inits[-1]["state"]["terminated"]["exitCode"]:
                    return self._report("Failed", inits, [])
            started = [(each, self._start(each)) for each in self._spec["containers"]]
            self._report("Running", inits, [_status(each, None) for each, _ in started])
            codes = [process.wait() for _, process in started]
            statuses = list(map(_status, self._spec["containers"], codes))
            return self._report("Failed" if any(codes) else "Succeeded", inits, statuses)

    def _report(self, phase, inits, containers):
        status = {"phase": phase, "initContainerStatuses": inits, "containerStatuses": containers}
        self._kubelet.api(
            "PATCH", f"{self._path}/pods/{self._about['name']}/status", {"status": status}
        )

    def _apply_defaults(self):
        path = f"/apis/kubeflow.org/v1alpha1/namespaces/{self._about['namespace']}/poddefaults"
        for default in (each["spec"] for each in self._kubelet.api("GET", path).json()["items"]):
            if default["selector"]["matchLabels"].items() <= self._about["labels"].items():
                self._spec["volumes"] += default["volumes"]
                for container in self._spec["containers"]:
                    for key in ("env", "volumeMounts"):
                        container[key] += default[key]

    @contextmanager
    def _own_network(self):
        job, subnets = self._spec["subdomain"], self._kubelet.subnets
        subnet = f"10.77.{subnets.setdefault(job, len(subnets) + 1)}"
        address = f"{subnet}.{int(self._about['annotations'][_INDEX]) + 1}"
        self._hosts += f"{address} {self._spec['hostname']}\n{subnet}.1 {job}-node-0-0.{job}\n"
        command, link = ["unshare", "--net", "cat"], f"pod{next(self._kubelet.links)}"
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
            os.write(holder.stdin.fileno(), b"\n")
            holder.stdout.readline()
            self._enter = ["nsenter", "--net", f"--target={holder.pid}"]
            ip(f"link add {link} up master {BRIDGE} type veth peer name eth0 netns {holder.pid}")
            ip(f"link set lo up\nlink set eth0 up\naddr add {address}/16 dev eth0", self._enter)
            yield

    def _data(self, kind, name):
        data = self._kubelet.api("GET", f"{self._path}/{kind}/{name}").json().get("data", {})
        is_secret = kind == "secrets"
        return {key: base64.b64decode(x).decode() if is_secret else x for key, x in data.items()}

    def _field(self, reference):
        path = reference["fieldPath"]
        if found := re.fullmatch(r"metadata\.(\w+)\['(.+)'\]", path):
            return self._about[found[1]][found[2]]
        return self._about[path.removeprefix("metadata.")]

    def _fill(self, volume):
        (folder := self._volumes / volume["name"]).mkdir()
        files = {}
        for source in volume.get("projected", {"sources": [volume]})["sources"]:
            if token := source.get("serviceAccountToken"):
                path = f"{self._path}/serviceaccounts/{self._spec['serviceAccountName']}/token"
                wanted = {"audiences": [token["audience"]] if "audience" in token else []}
                made = self._kubelet.api("POST", path, {"spec": wanted}).json()
                files[token["path"]] = made["status"]["token"]
            elif fields := source.get("downwardAPI"):
                files |= {each["path"]: self._field(each["fieldRef"]) for each in fields["items"]}
            elif secret := source.get("secret"):
                files |= self._data("secrets", secret["secretName"])
            elif config := source.get("configMap"):
                files |= self._data("configmaps", config["name"])
            else:
                assert "emptyDir" in source, source
        for name, content in files.items():
            (folder / name).write_text(content)

    def _environment(self, container):
        found, held = {}, {}
        for source in container.get("envFrom", []):
            found |= self._data("configmaps", source["configMapRef"]["name"])
        for each in container.get("env", []):
            source = each.get("valueFrom", {})
            if secret := source.get("secretKeyRef"):
                if (name := secret["name"]) not in held:
                    held[name] = self._data("secrets", name)
                if secret["key"] in held[name] or not secret.get("optional"):
                    found[each["name"]] = held[name][secret["key"]]
            elif "fieldRef" in source:
                found[each["name"]] = self._field(source["fieldRef"])
            else:
                found[each["name"]] = _expanded(each.get("value", ""), found)
        return found

    def _start(self, container):
        programs, is_ours = self._kubelet.programs, container["image"].startswith("teachback")
        host, port = self._kubelet.api.cluster["server"].removeprefix("https://").split(":")
        environment = _QUIET | {"PATH": f"{sys.prefix}/bin:/programs:/usr/bin"}
        environment |= {"KUBERNETES_SERVICE_HOST": host, "KUBERNETES_SERVICE_PORT": port}
        environment |= (_TASK_IMAGE if is_ours else {}) | self._environment(container)
        user = container.get("securityContext", {}).get("runAsUser", 10001)
        command = f"""{shutil.which("bwrap")} --unshare-user --unshare-pid --unshare-uts --as-pid-1
            --die-with-parent --uid {user} --gid {user} --proc /proc --dev /dev --tmpfs /tmp
            --hostname {self._spec.get("hostname", self._about["name"][:63])}
            --chdir {"/scratch" if is_ours else "/"}""".split()
        shared = ["/usr", "/bin", "/lib", "/lib64", "/etc", "/sys"]
        for path in shared + [sys.prefix, sys.base_prefix, _SOURCE] * is_ours:
            command += ["--ro-bind", path, path]
        command += ["--ro-bind", self._folder / "hosts", "/etc/hosts"]
        command += ["--ro-bind", programs, "/programs"]
        for mount in sorted(container["volumeMounts"], key=lambda each: each["mountPath"]):
            source = self._volumes / mount["name"] / mount.get("subPath", "")
            source.mkdir(exist_ok=True)
            command += ["--ro-bind" if mount.get("readOnly") else "--bind", source]
            command += [mount["mountPath"]]
        words = [*container["command"], *container.get("args", [])]
        command += ["--", *(_expanded(word, environment) for word in words)]
        with (self._folder / f"{container['name']}.log").open("w") as log:
            command = ["false"] if self._is_stopped else [*self._enter, *command]
            process = subprocess.Popen(
                command, env=environment, stdout=log, stderr=log, start_new_session=True
            )
        (self._folder / f"{container['name']}.pid").write_text(str(process.pid))
        self._processes.append(process)
        return process


def ip(commands, enter=()):
    subprocess.run([*enter, "ip", "-batch", "-"], input=f"{commands}\n".encode(), check=True)


def signal_container(folder, pod, container, number=signal.SIGTERM):
    """As a kubelet does when it pre-empts a pod: to the container's first process."""
    outer = psutil.Process(int((folder / "pods" / pod / f"{container}.pid").read_text()))
    with suppress(psutil.NoSuchProcess):
        outer.children()[0].send_signal(number)


def _expanded(text, environment):
    def value(found):
        return "$" if found[0] == "$$" else environment.get(found[1], found[0])

    return re.sub(r"\$\$|\$\((\w+)\)", value, text)


def _status(container, code):
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    ended = {"exitCode": code, "reason": "Error" if code else "Completed", "finishedAt": now}
    state = {"running": {"startedAt": now}} if code is None else {"terminated": ended}
    about = {"name": container["name"], "image": container["image"], "imageID": ""}
    # A merge patch replaces the whole list, so no earlier state is left in it.
    return about | {"ready": code is None, "restartCount": 0, "state": state}


if __name__ == "__main__":
    kubelet = Kubelet(*map(Path, sys.argv[1:]))
    for watched in (
        ("/api/v1/pods", kubelet.on_pod),
        (f"{_TRAINER}/trainjobs", kubelet.on_train_job),
        ("/apis/batch/v1/jobs", kubelet.on_job),
    ):
        threading.Thread(target=kubelet.api.watch, args=watched).start()
