"""A compiled pipeline, and the room that it takes in KFP's backend.

The figures follow the source of KFP 2.17 and Argo 4.0. They were not measured on a cluster.
"""

import json
from dataclasses import dataclass
from typing import Any

import yaml  # type: ignore[import-untyped]
from google.protobuf.json_format import MessageToDict  # type: ignore[import-untyped]

from teachback.kubeflow.compile.components import GENERATED

MOST_ARGUMENT_BYTES = 131_072  # Linux's limit on one argument or environment variable
MOST_WORKFLOW_BYTES = 1_048_576  # Argo fails a Workflow that is larger even when compressed

_DRIVER_BYTES = 3_000  # a driver's template, less its arguments
_SHARED_BYTES = 20_000  # the templates that all tasks use, and the Workflow's metadata
# A task's two steps in the Workflow, and their compressed status when they have run once.
_BYTES_A_TASK = 5_200
_BYTES_AN_EDGE = 130


@dataclass(frozen=True)
class Spec:
    pipeline: dict[str, Any]
    platform: dict[str, Any]

    @classmethod
    def of(cls, made: Any) -> "Spec":
        """From the SDK's pipeline. That gives each task a copy of its component; here, equal
        copies become one, because the Workflow would store each one's pod settings."""
        spec = cls(MessageToDict(made.pipeline_spec), MessageToDict(made.platform_spec))
        components, kept = spec.pipeline["components"], dict[str, str]()
        for _, task in sorted(spec.tasks.items()):
            name = task["componentRef"]["name"]
            label = components[name]["executorLabel"]
            task["componentRef"]["name"] = kept.setdefault(_json(spec._executor(label)), name)
            if task["componentRef"]["name"] != name:
                del components[name], spec._containers[label], spec._pods[label]
        return spec

    @property
    def tasks(self) -> dict[str, Any]:
        return dict(self.pipeline["root"]["dag"]["tasks"])

    @property
    def argument_bytes(self) -> int:
        """A driver gets the whole graph, or else one component, as one escaped string."""
        largest = max(map(_escaped_bytes, [self.pipeline["root"], *self._stored()]))
        return _DRIVER_BYTES + largest

    @property
    def workflow_bytes(self) -> int:
        """When the run has ended. The graph is there whole, and again task by task."""
        edges = sum(len(x.get("inputs", {}).get("artifacts", {})) for x in self.tasks.values())
        stored = sum(map(_escaped_bytes, [*[self.pipeline["root"]] * 2, *self._stored()]))
        return _SHARED_BYTES + stored + _BYTES_A_TASK * len(self.tasks) + _BYTES_AN_EDGE * edges

    @property
    def share_of_limits(self) -> float:
        return max(
            self.argument_bytes / MOST_ARGUMENT_BYTES, self.workflow_bytes / MOST_WORKFLOW_BYTES
        )

    def as_yaml(self) -> str:
        """With PyYAML, because KFP reads YAML 1.1, in which a label such as `no` needs quotes."""
        return GENERATED + str(yaml.safe_dump_all([self.pipeline, self.platform]))

    @property
    def _containers(self) -> Any:
        return self.pipeline["deploymentSpec"]["executors"]

    @property
    def _pods(self) -> Any:
        return self.platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]

    def _executor(self, label: str) -> list[Any]:
        return [self._containers[label], self._pods[label]]

    def _stored(self) -> list[Any]:
        components = self.pipeline["components"].values()
        return [[each, *self._executor(each["executorLabel"])] for each in components]


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True)


def _escaped_bytes(value: Any) -> int:
    return len(json.dumps(_json(value)))
