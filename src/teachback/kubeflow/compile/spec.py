"""A compiled pipeline."""

import json
from dataclasses import dataclass
from typing import Any

import yaml  # type: ignore[import-untyped]
from google.protobuf.json_format import MessageToDict  # type: ignore[import-untyped]

from teachback.kubeflow.compile.components import GENERATED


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
        for _, task in sorted(spec.pipeline["root"]["dag"]["tasks"].items()):
            name = task["componentRef"]["name"]
            label = components[name]["executorLabel"]
            executor = json.dumps([spec._containers[label], spec._pods[label]], sort_keys=True)
            task["componentRef"]["name"] = kept.setdefault(executor, name)
            if task["componentRef"]["name"] != name:
                del components[name], spec._containers[label], spec._pods[label]
        return spec

    def as_yaml(self) -> str:
        """With PyYAML, because KFP reads YAML 1.1, in which a label such as `no` needs quotes."""
        return GENERATED + str(yaml.safe_dump_all([self.pipeline, self.platform]))

    @property
    def _containers(self) -> Any:
        return self.pipeline["deploymentSpec"]["executors"]

    @property
    def _pods(self) -> Any:
        return self.platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]
