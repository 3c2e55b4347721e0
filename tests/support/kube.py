"""A real Kubernetes API server on loopback."""

import json
import secrets
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.processes import wait_until
from support.services import free_ports, running

K8S = Path(__file__).parents[2] / "k8s"


@dataclass(frozen=True)
class Kubectl:
    folder: Path

    @property
    def config(self):
        return self.folder / "kubeconfig"

    @property
    def authority(self):
        return self.folder / "certificates/apiserver.crt"

    def __call__(self, *arguments, text=None):
        command = ["kubectl", f"--kubeconfig={self.config}", f"--cache-dir={self.folder}/cache"]
        command += map(str, arguments)
        return subprocess.run(command, input=text, capture_output=True, text=True)

    def output(self, *arguments, text=None):
        result = self(*arguments, text=text)
        assert result.returncode == 0, result.stderr
        return result.stdout


@contextmanager
def kube_api(folder):
    kubectl, token = Kubectl(folder), secrets.token_hex(16)
    client, peer, api = (f"127.0.0.1:{port}" for port in free_ports(3))
    (folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
    subprocess.run(
        ["openssl", "genrsa", "-out", "key"], cwd=folder, check=True, capture_output=True
    )
    cluster = {"server": f"https://{api}", "certificate-authority": str(kubectl.authority)}
    config = {
        "clusters": [{"name": "a", "cluster": cluster}],
        "users": [{"name": "a", "user": {"token": token}}],
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "current-context": "a",
    }
    kubectl.config.write_text(json.dumps(config))
    etcd = ["etcd", "--data-dir=etcd", f"--listen-peer-urls=http://{peer}"]
    etcd += [f"--{each}-client-urls=http://{client}" for each in ("listen", "advertise")]
    server = f"""kube-apiserver --etcd-servers=http://{client} --cert-dir=certificates
        --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={api.split(":")[1]}
        --endpoint-reconciler-type=none --token-auth-file=tokens --authorization-mode=RBAC
        --service-account-key-file=key --service-account-signing-key-file=key
        --service-account-issuer=https://127.0.0.1 --service-cluster-ip-range=10.0.0.0/24""".split()
    server.append("--feature-gates=WatchList=false")  # which this etcd is too old for
    with (
        running(etcd, folder / "etcd.log", cwd=folder),
        running(server, folder / "kube-apiserver.log", cwd=folder),
    ):
        wait_until(kubectl.authority.exists)
        wait_until(lambda: kubectl("get", "--raw=/readyz").stdout == "ok")
        yield kubectl
