"""The servers of mlflow/compose.yaml, with its settings, as plain processes on loopback."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import psutil
import requests

from support.processes import wait_until

FOLDER = Path(__file__).parents[2] / "mlflow"
USER = "teachback"
_SEAWEED_PORTS = [
    f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]


@dataclass(frozen=True)
class Services:
    mlflow: str
    s3: str
    credentials: dict[str, str]  # for S3 and MLflow, as environment variables
    database: dict[str, str]  # likewise, for PostgreSQL


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


@contextmanager
def running(command, log, **options):
    with Path(log).open("w") as file:
        process = psutil.Popen(command, stdout=file, stderr=file, **options)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            for each in family:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            process.wait()


def wait_for_page(url, process, log):
    def answers():
        assert process.poll() is None, Path(log).read_text()
        with suppress(requests.ConnectionError):
            return requests.get(url, timeout=30).ok

    wait_until(answers, seconds=180)


def compose_config(environment):
    command = ["docker-compose", "--env-file", os.devnull, "config", "--format", "json"]
    environment = {"PATH": os.environ["PATH"], **environment}
    return subprocess.run(command, cwd=FOLDER, env=environment, capture_output=True, text=True)


@contextmanager
def start_services(**settings):
    for program in ("postgres", "weed", "docker-compose"):
        assert shutil.which(program), f"{program} is not on PATH; `make test-services` installs it"
    keys = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "MLFLOW_TRACKING_PASSWORD")
    credentials = {key: secrets.token_hex(16) for key in keys}
    password = f"{secrets.token_hex(8)}:/@%"
    settings |= {"POSTGRES_PASSWORD": password, "MLFLOW_WORKERS": "1"}
    config = compose_config(credentials | settings)
    compose = json.loads(config.stdout)["services"]
    database, port, *others = free_ports(2 + len(_SEAWEED_PORTS))
    seaweed = dict(zip(_SEAWEED_PORTS, others, strict=True))
    services = Services(
        f"http://127.0.0.1:{port}",
        f"http://127.0.0.1:{seaweed['s3.port']}",
        credentials,
        {
            "PGHOST": "127.0.0.1",
            "PGPORT": str(database),
            "PGUSER": "mlflow",
            "PGPASSWORD": password,
        },
    )

    with TemporaryDirectory() as name, ExitStack() as stack:
        (folder := Path(name)).chmod(0o755)
        stack.enter_context(_seaweed(folder / "s3", compose["s3"], seaweed))
        stack.enter_context(_postgres(folder / "postgres", compose["postgres"], database))
        environment = os.environ | compose["mlflow"]["environment"]
        environment |= services.database | {"MLFLOW_PORT": str(port)}
        environment |= {"MLFLOW_S3_ENDPOINT_URL": services.s3, "MLFLOW_HOST": "127.0.0.1"}
        command, log = [sys.executable, FOLDER / "serve.py"], folder / "mlflow.log"
        server = stack.enter_context(running(command, log, env=environment, cwd=folder))
        wait_for_page(f"{services.mlflow}/health", server, log)
        login = {"MLFLOW_TRACKING_USERNAME": USER, keys[-1]: credentials[keys[-1]]}
        with patch.dict(os.environ, login):  # for the clients that tests make in this process
            yield services


def _seaweed(folder, service, ports):
    folder.mkdir()
    arguments = [each.replace("0.0.0.0", "127.0.0.1") for each in service["command"]]
    arguments += [f"-dir={folder}", *(f"-{name}={port}" for name, port in ports.items())]
    arguments += ["-master.volumeSizeLimitMB=64", "-volume.max=100", "-volume.minFreeSpace=100MiB"]
    arguments += [f"-{each}.localSocket={folder / each}.sock" for each in ("filer", "s3")]
    environment = os.environ | service["environment"]
    return running(["weed", *arguments], folder / "log", env=environment, cwd=folder)


@contextmanager
def _postgres(folder, service, port):
    user, password = (service["environment"][f"POSTGRES_{key}"] for key in ("USER", "PASSWORD"))
    folder.mkdir()
    (folder / "password").write_text(password)
    options = {"cwd": folder, "env": os.environ | {"PGPASSWORD": password, "PGUSER": user}}
    if os.geteuid() == 0:  # which PostgreSQL refuses
        shutil.chown(folder, "nobody")
        options["user"] = "nobody"
    create = ["initdb", "-D", "data", "-U", user, "--pwfile=password", "-A", "scram-sha-256", "-N"]
    subprocess.run([*create, "--encoding=UTF8"], check=True, capture_output=True, **options)
    address = ["-h", "127.0.0.1", "-p", str(port)]
    with running(["postgres", "-D", "data", *address, "-k", "", "-F"], folder / "log", **options):
        wait_until(lambda: subprocess.run(["pg_isready", "-q", *address]).returncode == 0)
        subprocess.run(["createdb", *address, user], check=True, **options)
        yield
