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

from support.cluster import Spec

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
            state = self.server.states.pop(0)
            tasks = [{"display_name": name, "state": state} for name in ("check", "check-driver")]
            self._answer({"run_id": RUN_ID, "state": state, "run_details": {"task_details": tasks}})
        else:
            self._answer({} if path == "/apis/v2beta1/experiments" else None)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/apis/v2beta1/experiments":
            self.server.experiment = _as_model(body, "V2beta1Experiment")
            self._answer({"experiment_id": "1"})
        else:
            assert self.path == "/apis/v2beta1/runs"
            self.server.run = _as_model(body, "V2beta1Run")
            self.server.spec = _as_spec(self.server.run.pipeline_spec)
            self._answer({"run_id": RUN_ID})

    def _answer(self, body):
        status = 404 if body is None else 200
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            status, body = 401, {"message": "User identity is empty"}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def kfp_api():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.address, server.states = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
