"""Stands in for Argo and for KFP's driver and launcher: each pod is a process in an empty folder.

Artifacts have local paths for URIs, as under KFP's own local runner.
"""

import json
import multiprocessing
import multiprocessing.forkserver
import os
import signal
import sys
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path
from tempfile import mkdtemp

from google.protobuf.json_format import MessageToDict, MessageToJson, Parse, ParseDict
from kfp.pipeline_spec.pipeline_spec_pb2 import ExecutorInput, ExecutorOutput

from support.kfp_api import RUN_ID

_QUIET = ("AWS_EC2_METADATA_DISABLED", "OMP_NUM_THREADS", "PYTHONPATH", "MLFLOW_DISABLE_TELEMETRY")
_FORKS = multiprocessing.get_context("forkserver")


def start_fork_server():
    """Before `teachback submit` starts one of its own in this process, with fewer imports."""
    ours = ["kubeflow.tasks.stage_task", "tracking.publishing", "training.engine", "cli.main"]
    ours += ["cli.running.run", "pipeline.dvc.repo", "tracking.runs.live"]
    _FORKS.set_forkserver_preload(["s3fs", "dvc_s3", __name__, *(f"teachback.{x}" for x in ours)])
    multiprocessing.forkserver.ensure_running()


def _in_pod(command, folder, environment, log, is_forked, fault):
    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with log.open("w") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    if not is_forked:
        os.execvp(command[0], command)
    from teachback.cli.main import main_and_exit

    assert command[0] == "teachback"
    if fault:
        fault()
    main_and_exit(command[1:])


def cut_an_upload():
    """The pod dies with half of a large file on the remote, under the name of the whole."""
    from teachback.kubeflow.remote.store import Remote

    def upload(self, path, file):
        if path.startswith("files/") and file.stat().st_size > 20_000:
            self.write(path, file.read_bytes()[:10_000])
            print(f"cut {path}", flush=True)
            os.kill(os.getpid(), signal.SIGKILL)
        whole(self, path, file)

    whole, Remote.upload = Remote.upload, upload


@dataclass(frozen=True)
class Pod:
    process: multiprocessing.Process
    log: Path
    outputs: dict

    def end(self):
        """Returns its exit status."""
        self.process.join(300)
        if self.process.is_alive():
            self.preempt()
        return self.process.exitcode

    def preempt(self):
        """The signal ends the launcher, and so, within a second, the container."""
        for each in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, each)
            self.process.join(1)


class ClusterRun:
    def __init__(self, spec, folder, secrets, **parameters):
        assert not spec.faults()
        self.spec, self._folder, self._secrets = spec, Path(mkdtemp(dir=folder)), secrets
        inputs = spec.pipeline["root"].get("inputDefinitions", {}).get("parameters", {})
        assert parameters.keys() <= inputs.keys()
        self._parameters = {key: each["defaultValue"] for key, each in inputs.items()} | parameters
        self.logs, self.states, self._outputs = {}, {}, {}  # there is a log for each attempt
        self.exec_for_real = set()  # other tasks are forked, which saves seconds of imports
        self.faults = {}  # a function for a task's next attempt to call first
        self.watchers = {}  # and one to call here, with its pod

    def run(self, *targets, succeeds=True):
        """The targets that have not run yet, and what they wait for; by default, every task."""
        names = self.spec.needed_for(*targets) if targets else self.spec.tasks
        (order := TopologicalSorter({name: self.spec.waits[name] for name in names})).prepare()
        with ThreadPoolExecutor(2) as pool:
            running = {}
            while running := running | {pool.submit(self._task, x): x for x in order.get_ready()}:
                for each in wait(running, return_when=FIRST_COMPLETED).done:
                    name = running.pop(each)
                    if each.result():
                        order.done(name)
        failed = {name: self.logs[name] for name, x in self.states.items() if x == "FAILED"}
        assert bool(failed) != succeeds, "\n".join(x for each in failed.values() for x in each)
        return self

    def failure(self, name):
        """Its log. It must have been tried once."""
        (log,) = self.run(name, succeeds=False).logs[name]
        assert "Traceback" not in log
        return log

    def artifact(self, name):
        (artifact,) = self._outputs[name].values()
        return artifact

    def metadata(self, name):
        return self.artifact(name).get("metadata", {})

    @property
    def executed(self):
        """The stages that were not found on the remote."""
        return {
            stage
            for name, logs in self.logs.items()
            for stage in self.spec.stages(name)
            if f"{stage}: is cached" not in logs[0]
        }

    def _task(self, name):
        """A failed command is retried only under these policies; stock KFP's default is neither."""
        retry = self.spec.tasks[name].get("retryPolicy", {})
        is_retried = retry.get("policy") in ("POLICY_ALWAYS", "POLICY_ON_FAILURE")
        for _ in range(1 + retry["maxRetryCount"] if is_retried else 1):
            if self.states.get(name) == "SUCCEEDED":
                break
            pod = self._start(name)
            self.watchers.pop(name, lambda _: None)(pod)
            self.states[name] = "FAILED" if pod.end() else "SUCCEEDED"
            self.logs.setdefault(name, []).append(pod.log.read_text())
            if self.states[name] == "SUCCEEDED":
                self._outputs[name] = _published(pod.outputs)
        return self.states[name] == "SUCCEEDED"

    def _start(self, name):
        """With nothing of this environment but the keys of Secrets that the pod names."""
        container, folder = self.spec.container(name), mkdtemp(dir=self._folder)
        given = self._executor_input(name, Path(mkdtemp(dir=self._folder)))
        text = MessageToJson(ParseDict(given, ExecutorInput()), indent=None)
        command = [x.replace("{{$}}", text) for x in container["command"] + container["args"]]
        environment = {key: os.environ[key] for key in _QUIET if key in os.environ}
        environment |= {"PATH": f"{sys.prefix}/bin:{os.defpath}", "HOME": folder}
        for secret in self.spec.pod(name).get("secretAsEnv", []):
            held = self._secrets.get(secret["secretName"], {})
            keys = (x for x in secret["keyToEnv"] if x["secretKey"] in held)
            environment |= {x["envVar"]: held[x["secretKey"]] for x in keys}
        log, is_forked = Path(f"{folder}.log"), name not in self.exec_for_real
        arguments = command, folder, environment, log, is_forked, self.faults.pop(name, None)
        (process := _FORKS.Process(target=_in_pod, args=arguments)).start()
        return Pod(process, log, given["outputs"])

    def _executor_input(self, name, root):
        component, inputs = self.spec.component(name), self.spec.tasks[name].get("inputs", {})
        declared = component["inputDefinitions"].get("parameters", {})
        values = {key: x["defaultValue"] for key, x in declared.items() if "defaultValue" in x}
        for key, each in inputs.get("parameters", {}).items():
            if "runtimeValue" in each:
                constant = each["runtimeValue"]["constant"]
                values[key] = RUN_ID if constant == "{{$.pipeline_job_uuid}}" else constant
            else:
                values[key] = self._parameters[each["componentInputParameter"]]
        read = {}
        for key, producer in self.spec.feeds(name).items():
            output = inputs["artifacts"][key]["taskOutputArtifact"]["outputArtifactKey"]
            read[key] = {"artifacts": [self._outputs[producer][output]]}
        names = [*component.get("outputDefinitions", {}).get("artifacts", {}), "executor-logs"]
        written = {key: {"artifacts": [{"name": key, "uri": str(root / key)}]} for key in names}
        return {
            "inputs": {"parameterValues": values, "artifacts": read},
            "outputs": {"artifacts": written, "outputFile": str(root / "output_metadata.json")},
        }


def _published(outputs):
    """Metadata comes only from the file that the executor's input names."""
    file = Path(outputs["outputFile"])
    told = Parse(file.read_text() if file.exists() else json.dumps({}), ExecutorOutput()).artifacts
    return {
        key: each["artifacts"][0] | (MessageToDict(told[key].artifacts[0]) if key in told else {})
        for key, each in outputs["artifacts"].items()
        if key != "executor-logs"
    }
