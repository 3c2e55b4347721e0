"""MLflow's own UI server, on loopback, for a store that has none."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPConnection

import psutil

from teachback.config.secrets import without_secrets
from teachback.errors import UserError
from teachback.pipeline import layout
from teachback.tracking import local_store

_HOST = "127.0.0.1"
_USUAL_PORT = 5000
_LOG = layout.LOCAL / "mlflow-server.log"


@contextmanager
def serving(store: str, port: int | None) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """Yields its address, once it answers."""
    port = _free_port(port)
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--workers=1"]
    command += [f"--host={_HOST}", f"--port={port}", "--no-serve-artifacts"]
    command += [f"--default-artifact-root={local_store.artifact_root()}"]
    environment = os.environ | {
        "MLFLOW_BACKEND_STORE_URI": store,  # it may hold a password, so not as an argument
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "PYTHONSAFEPATH": "1",
    }
    with _LOG.open("wb") as log:
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        while not _answers(port):
            if server.poll() is not None:
                last_line = _LOG.read_text(errors="replace").strip().rpartition("\n")[2]
                raise UserError(without_secrets(f"MLflow's server ended: {last_line} (see {_LOG})"))
            time.sleep(0.2)
        yield f"http://{_HOST}:{port}", server
    finally:
        with suppress(psutil.NoSuchProcess):  # `mlflow server` leaves its own children running
            family = [
                psutil.Process(server.pid),
                *psutil.Process(server.pid).children(recursive=True),
            ]
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.terminate()
            psutil.wait_procs(family, timeout=10)


def _free_port(wanted: int | None) -> int:
    for port in [wanted] if wanted is not None else [_USUAL_PORT, 0]:
        with socket.socket() as probe, suppress(OSError, OverflowError):
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((_HOST, port))
            return int(probe.getsockname()[1])
    raise UserError(f"port {wanted} is not free; choose another --port, or leave it out")


def _answers(port: int) -> bool:
    with suppress(OSError), closing(HTTPConnection(_HOST, port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == HTTPStatus.OK
    return False
