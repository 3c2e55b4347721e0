"""Stands in for KFP's backend: runs a compiled spec's own container commands, as processes."""

import json
import multiprocessing
import multiprocessing.forkserver
import os
import re
import subprocess
import sys
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from graphlib import TopologicalSorter
from pathlib import Path
from tempfile import mkdtemp

import yaml

from teachback.cli.main import main_and_exit

_PLACEHOLDER = re.compile(r"\{\{\$\.(.*?)\}\}")
_QUIET = ("AWS_EC2_METADATA_DISABLED", "OMP_NUM_THREADS", "PYTHONPATH")
_FORKS = multiprocessing.get_context("forkserver")


def start_fork_server():
    """Before `teachback submit` starts one of its own in this process, with fewer imports."""
    modules = ["kubeflow.stage_task", "tracking.publishing", "training.engine", "cli.run"]
    _FORKS.set_forkserver_preload(["s3fs", "dvc_s3", *(f"teachback.{each}" for each in modules)])
    multiprocessing.forkserver.ensure_running()


def _as_if_started(command, folder, environment, log):
    assert command[0] == "teachback"
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with log.open("w") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    main_and_exit(command[1:])


class Spec:
    """Its tasks go by their display names."""

    def __init__(self, text):
        self.pipeline, platform = yaml.load_all(text, yaml.CSafeLoader)
        self._pods = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]
        by_key = self.pipeline["root"]["dag"]["tasks"]
        self.names = {key: task["taskInfo"]["name"] for key, task in by_key.items()}
        self.tasks = {self.names[key]: task for key, task in by_key.items()}
        self.waits = {
            name: [self.names[key] for key in task.get("dependentTasks", [])]
            for name, task in self.tasks.items()
        }

    def component(self, name):
        return self.pipeline["components"][self.tasks[name]["componentRef"]["name"]]

    def container(self, name):
        executors = self.pipeline["deploymentSpec"]["executors"]
        return executors[self.component(name)["executorLabel"]]["container"]

    def pod(self, name):
        return self._pods[self.component(name)["executorLabel"]]

    def needed_for(self, *names):
        return set(names).union(*(self.needed_for(*self.waits[name]) for name in names))


class ClusterRun:
    def __init__(self, spec, folder, secrets, **parameters):
        self.spec, self._folder, self._secrets = spec, Path(mkdtemp(dir=folder)), secrets
        inputs = spec.pipeline["root"]["inputDefinitions"]["parameters"]
        assert parameters.keys() <= inputs.keys()
        self._parameters = {key: each["defaultValue"] for key, each in inputs.items()} | parameters
        self.logs = {}
        self.is_forked = True  # which saves each task some seconds of imports

    def run(self, *targets):
        """The targets that have not run yet, and what they wait for; by default, every task."""
        names = self.spec.needed_for(*targets) if targets else self.spec.tasks
        (order := TopologicalSorter({name: self.spec.waits[name] for name in names})).prepare()
        with ThreadPoolExecutor(2) as pool:
            running = set()
            while order.is_active():
                running |= {pool.submit(self._run_once, name) for name in order.get_ready()}
                ended, running = wait(running, return_when=FIRST_COMPLETED)
                order.done(*(each.result() for each in ended))
        return self

    def start(self, name, program=None):
        command, folder, environment = self._container(name)
        return subprocess.Popen(
            [*program, *command[1:]] if program else command,
            cwd=folder,
            env=environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def failure(self, name):
        status, log = self._execute(name)
        assert status == 1, log
        assert "Traceback" not in log
        return log

    def metadata(self, name):
        (artifact,) = json.loads((self._folder / f"{name}.json").read_text())["artifacts"][
            "result"
        ]["artifacts"]
        return artifact["metadata"]

    @property
    def executed(self):
        return {name for name, log in self.logs.items() if "is cached" not in log} - {
            "check",
            "publish",
        }

    def _run_once(self, name):
        if name not in self.logs:
            status, self.logs[name] = self._execute(name)
            assert status == 0, f"{name}: {self.logs[name]}"
        return name

    def _execute(self, name):
        if not self.is_forked:
            log = (task := self.start(name)).communicate(timeout=300)[0]
            return task.returncode, log
        log = self._folder / f"{name}.log"
        (task := _FORKS.Process(target=_as_if_started, args=(*self._container(name), log))).start()
        task.join(300)
        return task.exitcode, log.read_text()

    def _container(self, name):
        """An empty folder, and nothing of this environment but the Secrets that the pod names."""
        container, values = self.spec.container(name), self._placeholders(name)
        command = [
            _PLACEHOLDER.sub(lambda m: values[m[1]], x)
            for x in container["command"] + container["args"]
        ]
        folder = mkdtemp(dir=self._folder)
        environment = {key: os.environ[key] for key in _QUIET if key in os.environ}
        environment |= {"PATH": f"{sys.prefix}/bin:{os.defpath}", "HOME": folder}
        for secret in self.spec.pod(name)["secretAsEnv"]:
            held = self._secrets.get(secret["secretName"], {})
            environment |= {
                x["envVar"]: held[x["secretKey"]]
                for x in secret["keyToEnv"]
                if x["secretKey"] in held
            }
        return command, folder, environment

    def _placeholders(self, name):
        inputs, result = self.spec.tasks[name]["inputs"], self._folder / "artifacts" / name
        values = {
            "outputs.artifacts['result'].path": str(result),
            "outputs.artifacts['result'].uri": f"minio://artifacts/{name}",
            "outputs.output_file": str(self._folder / f"{name}.json"),
        }
        for key, each in inputs["parameters"].items():
            value = (
                each["runtimeValue"]["constant"]
                if "runtimeValue" in each
                else self._parameters[each["componentInputParameter"]]
            )
            values[f"inputs.parameters['{key}']"] = (
                value if isinstance(value, str) else f"{value:.0f}"
            )
        for key, each in inputs.get("artifacts", {}).items():
            producer = self.spec.names[each["taskOutputArtifact"]["producerTask"]]
            values[f"inputs.artifacts['{key}'].path"] = str(self._folder / "artifacts" / producer)
        return values
