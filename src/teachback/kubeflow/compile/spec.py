"""A compiled pipeline, and the room that it takes in KFP's backend.

The figures are for KFP 2.17 and Argo 4.0. Those for a compiled Workflow are measured. Those for its
status are extrapolated from the nodes that Argo wrote for the demo's first tasks.
"""

import json
import zlib
from dataclasses import dataclass
from typing import Any

import yaml  # type: ignore[import-untyped]
from google.protobuf.json_format import MessageToDict  # type: ignore[import-untyped]

from teachback.kubeflow.compile.components import GENERATED

MOST_ARGUMENT_BYTES = 131_072  # Linux's limit on one argument or environment variable
MOST_WORKFLOW_BYTES = 1_048_576  # Argo fails a Workflow that is larger even when compressed

_DRIVER_BYTES, _POD_BYTES = 3_000, 6_000  # a template, less the graph or the component in it
_SHARED_BYTES, _METADATA_BYTES = 9_200, 10_000  # the templates that all tasks use; Kubernetes' own
_BYTES_A_COMPONENT, _BYTES_A_TASK, _BYTES_A_LABEL = 240, 1_230, 120
# Compressed. A task has six nodes, each with its pod's patch, which has its inputs' metadata.
_STATUS_A_TASK, _STATUS_AN_EDGE, _STATUS_A_SCORE, _STATUS_A_RETRY = 2_600, 610, 60, 740


@dataclass(frozen=True)
class Spec:
    pipeline: dict[str, Any]
    platform: dict[str, Any]
    retries: int = 0  # to leave room for
    scores_read: int = 0  # once for each task that reads them

    @classmethod
    def of(cls, made: Any, retries: int = 0, scores_read: int = 0) -> "Spec":
        """From the SDK's pipeline. That gives each task a copy of its component; here, equal
        copies become one, because the Workflow would store each one's pod settings."""
        pipeline, platform = MessageToDict(made.pipeline_spec), MessageToDict(made.platform_spec)
        spec = cls(pipeline, platform, retries, scores_read)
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
        """Argo puts a pod's template in one variable. The first driver's has the whole graph. A
        task's has its component inside the pod's patch, and so escaped once more."""
        component = max(_escaped_bytes(_json(x)) for x in self.pipeline["components"].values())
        return max(_DRIVER_BYTES + _escaped_bytes(self.pipeline["root"]), _POD_BYTES + component)

    @property
    def compiled_bytes(self) -> int:
        """Of the Workflow before it starts. The graph is there whole, and again task by task."""
        components = self.pipeline["components"]
        executors = [
            components[x["componentRef"]["name"]]["executorLabel"] for x in self.tasks.values()
        ]
        return (
            _SHARED_BYTES
            + 2 * _escaped_bytes(self.pipeline["root"])
            + sum(_BYTES_A_COMPONENT + _escaped_bytes(each) for each in self._stored())
            + _BYTES_A_TASK * len(executors)
            + _BYTES_A_LABEL * sum(len(self._pods[x]["podMetadata"]["labels"]) for x in executors)
        )

    @property
    def workflow_bytes(self) -> int:
        """When the run has ended. The largest component is `check`, which has params.yaml."""
        edges = sum(len(x.get("inputs", {}).get("artifacts", {})) for x in self.tasks.values())
        return (
            self.compiled_bytes
            + _METADATA_BYTES
            + 2 * _compressed_bytes(self.pipeline["root"])
            + 6 * max(map(_compressed_bytes, self.pipeline["components"].values()))
            + _STATUS_A_TASK * len(self.tasks)
            + _STATUS_AN_EDGE * edges
            + _STATUS_A_SCORE * self.scores_read
            + _STATUS_A_RETRY * self.retries
        )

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


def _compressed_bytes(value: Any) -> int:
    return len(zlib.compress(_json(value).encode())) * 4 // 3  # in base64
