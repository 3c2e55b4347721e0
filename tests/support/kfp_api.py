"""KFP's API on loopback. It refuses what KFP's own models and protobuf messages would."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

import kfp_server_api
import yaml
from google.protobuf.json_format import ParseDict
from kfp.kubernetes.kubernetes_executor_config_pb2 import KubernetesExecutorConfig
from kfp.pipeline_spec.pipeline_spec_pb2 import PipelineDeploymentConfig, PipelineSpec, PlatformSpec

from support.kfp_spec import Spec

TOKEN, RUN_ID = "a-secret-token", "6f1c2a52-0d5e-4c1b-9a57-3e0f8b7d2c11"


def _as_model(body, name):
    assert body.keys() <= set(getattr(kfp_server_api, name).attribute_map.values())
    return kfp_server_api.ApiClient().deserialize(SimpleNamespace(data=json.dumps(body)), name)


def _as_spec(both):
    ParseDict(both["pipeline_spec"], PipelineSpec())
    ParseDict(both["pipeline_spec"]["deploymentSpec"], PipelineDeploymentConfig())
    ParseDict(both["platform_spec"], PlatformSpec())
    for each in both["platform_spec"]["platforms"]["kubernetes"]["deploymentSpec"][
        "executors"
    ].values():
        ParseDict(each, KubernetesExecutorConfig())
    return Spec(
        yaml.dump_all([both["pipeline_spec"], both["platform_spec"]], Dumper=yaml.CSafeDumper)
    )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        if path == f"/apis/v2beta1/runs/{RUN_ID}":
            state, nodes = self.server.look()
            tasks = [{"display_name": name, "state": each} for name, each in nodes.items()]
            details = {"experiment_id": "1", "run_details": {"task_details": tasks}}
            self._answer({"run_id": RUN_ID, "state": state, **details})
        elif path == "/apis/v2beta1/healthz":
            self._answer(self._health())
        else:
            self._answer({} if path == "/apis/v2beta1/experiments" else None)

    def do_POST(self):
        if self.path == f"/apis/v2beta1/runs/{RUN_ID}:terminate":
            self.server.was_stopped = True
            return self._answer({})
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/apis/v2beta1/experiments":
            self.server.experiment = _as_model(body, "V2beta1Experiment")
            return self._answer({"experiment_id": "1"})
        assert self.path == "/apis/v2beta1/runs"
        self.server.run = run = _as_model(body, "V2beta1Run")
        self.server.spec = spec = _as_spec(run.pipeline_spec)
        has_policy = any("policy" in x.get("retryPolicy", {}) for x in spec.tasks.values())
        if has_policy and not self.server.tag.startswith("2.18"):
            return self._answer({"message": "unknown template format"}, 400)
        if run.service_account and self.server.tag.startswith("2.18"):
            return self._answer({"message": "service account is not allowed"}, 400)
        return self._answer({"run_id": RUN_ID})

    def _health(self):
        """The manual forwards the UI's port, and the UI answers this route itself."""
        if not self.server.is_behind_ui:
            return {"tag_name": self.server.tag, "multi_user": False}
        own = {"frontendTagName": "2.16.0", "apiServerReady": self.server.tag is not None}
        return own | ({"apiServerTagName": self.server.tag} if self.server.tag else {})

    def _answer(self, body, status=200):
        status = 404 if body is None else status
        if self.server.token and self.headers["Authorization"] != f"Bearer {self.server.token}":
            status, body = 401, {"message": "User identity is empty"}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def kfp_api(tag="2.18.0", is_behind_ui=True, tls=None):
    """Set its `look` to a function that gives the run's state, and those of Argo's nodes."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.address = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        server.tag, server.is_behind_ui, server.was_stopped = tag, is_behind_ui, False
        server.token = TOKEN
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
