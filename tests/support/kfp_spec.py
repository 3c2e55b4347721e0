"""A compiled pipeline as KFP's backend reads it, after the source of KFP 2.17."""

import json
import re

import yaml

# All that the driver and the launcher replace.
_PLACEHOLDER = re.compile(
    r"\{\{\$(\.inputs\.parameters\['[^']+'\]|\.(in|out)puts\.artifacts\['[^']+'\]\.(uri|path)"
    r"|\.outputs\.parameters\['[^']+'\]\.output_file)?\}\}"
)
_HARDENED = {
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}
_LAUNCHERS_FOLDERS = ["kfp-launcher", "gcs", "s3", "minio", ".local", ".cache", ".config"]


class Spec:
    """Its tasks go by their display names."""

    def __init__(self, text):
        self.pipeline, platform = yaml.load_all(text, yaml.CSafeLoader)
        self._pods = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]
        by_key = dict(sorted(self.pipeline["root"]["dag"]["tasks"].items()))
        self.names = {key: task["taskInfo"]["name"] for key, task in by_key.items()}
        self.tasks = {self.names[key]: task for key, task in by_key.items()}
        assert len(self.tasks) == len(by_key)
        self.waits = {
            name: [self.names[key] for key in task.get("dependentTasks", [])]
            for name, task in self.tasks.items()
        }
        self._first = {}
        for name in self.tasks:
            self._first.setdefault(json.dumps(self.container(name)), self._declared(name))

    def faults(self):
        """What the backend would get wrong without a word."""
        found = set()
        for name in self.tasks:
            container = self.container(name)
            for argument in container["command"] + container["args"]:
                if "{{$" in _PLACEHOLDER.sub("", argument):
                    found.add(f"{argument} is never replaced")
            if len(set(self.feeds(name).values())) < len(self.feeds(name)):
                found.add(f"{name} reads one artifact twice, which ml-metadata refuses")
            for part in ("inputDefinitions", "outputDefinitions"):
                if self.component(name).get(part) != self._declared(name).get(part):
                    found.add(f"{name} gets another component's {part}")
        return found

    def component(self, name):
        """Of those with equal containers, the backend keeps only the first."""
        return self._first[json.dumps(self.container(name))]

    def container(self, name):
        executors = self.pipeline["deploymentSpec"]["executors"]
        return executors[self._declared(name)["executorLabel"]]["container"]

    def pod(self, name):
        return self._pods[self._declared(name)["executorLabel"]]

    def gpus(self, name):
        return int(self.container(name)["resources"].get("accelerator", {}).get("resourceCount", 0))

    def output_type(self, name):
        (output,) = self.component(name)["outputDefinitions"]["artifacts"].values()
        return output["artifactType"]["schemaTitle"].removeprefix("system.")

    def feeds(self, name):
        """The task behind each connected input."""
        inputs = self.tasks[name].get("inputs", {}).get("artifacts", {})
        return {k: self.names[x["taskOutputArtifact"]["producerTask"]] for k, x in inputs.items()}

    def stages(self, name):
        given = self.tasks[name].get("inputs", {}).get("parameters", {}).get("stages")
        return given["runtimeValue"]["constant"].split() if given else []

    def task_of(self, stage):
        return next(name for name in self.tasks if stage in self.stages(name))

    def needed_for(self, *names):
        found, ahead = set(), set(names)
        while ahead:
            found |= ahead
            ahead = {each for name in ahead for each in self.waits[name]} - found
        return found

    def kubernetes_pod(self, name):
        """KFP's template for a task, with its driver's patch, and Argo's two containers."""
        container, settings = self.container(name), self.pod(name)
        volumes = {f"kfp-{n}": ({}, f"/{x}") for n, x in enumerate(_LAUNCHERS_FOLDERS)}
        for each in settings.get("emptyDirMounts", []):
            source = {key: each[key] for key in ("medium", "sizeLimit") if key in each}
            volumes[each["volumeName"]] = source, each["mountPath"]
        resources = container["resources"]
        limits = {"memory": resources["resourceMemoryLimit"]}
        if self.gpus(name):
            limits[resources["accelerator"]["resourceType"]] = self.gpus(name)
        main = {
            "name": "main",
            "image": container["image"],
            "command": ["/kfp-launcher/launch", "--"],
            "args": container["command"] + container["args"],
            "securityContext": _HARDENED | settings.get("securityContext", {}),
            "resources": {"limits": limits, "requests": {"cpu": resources["resourceCpuRequest"]}},
            "volumeMounts": [{"name": key, "mountPath": x} for key, (_, x) in volumes.items()],
            "env": [
                {"name": key["envVar"], "valueFrom": {"secretKeyRef": reference}}
                for each in settings.get("secretAsEnv", [])
                for key in each["keyToEnv"]
                for reference in [{"name": each["secretName"], "key": key["secretKey"]}]
            ],
        }
        init, launcher, wait = (
            {"name": x, "image": x, "securityContext": _HARDENED | {"runAsNonRoot": True}}
            for x in ("init", "kfp-launcher", "wait")
        )
        return {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"generateName": "task-", "labels": settings["podMetadata"]["labels"]},
            "spec": {
                "restartPolicy": "Never",
                "securityContext": {"seccompProfile": _HARDENED["seccompProfile"]},
                "initContainers": [init, launcher],
                "containers": [wait, main],
                "volumes": [{"name": key, "emptyDir": x} for key, (x, _) in volumes.items()],
                "nodeSelector": settings.get("nodeSelector", {}).get("labels", {}),
                "tolerations": settings.get("tolerations", []),
            },
        }

    def _declared(self, name):
        return self.pipeline["components"][self.tasks[name]["componentRef"]["name"]]
