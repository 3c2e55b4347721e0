"""The exchange with KFP's launcher: what it puts in place of `{{$}}`, and what it reads back."""

import json
import re
from pathlib import Path
from typing import Any

_LOG = "executor-logs"  # an output that the launcher adds, and writes itself


class Executor:
    def __init__(self, executor_input: str) -> None:
        given = json.loads(executor_input)
        inputs, self._outputs = given.get("inputs", {}), given["outputs"]
        self.parameters: dict[str, str] = inputs.get("parameterValues", {})
        connected = inputs.get("artifacts", {}).values()
        self.inputs = [local_path(x["uri"]) for each in connected for x in each["artifacts"]]

    def write(self, content: str, metadata: dict[str, Any]) -> None:
        """Each of our components has one output."""
        outputs = self._outputs["artifacts"]
        (name,) = outputs.keys() - {_LOG}
        uri = outputs[name]["artifacts"][0]["uri"]
        described = {"artifacts": {name: {"artifacts": [{"uri": uri, "metadata": metadata}]}}}
        files = {local_path(uri): content, Path(self._outputs["outputFile"]): json.dumps(described)}
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


def local_path(uri: str) -> Path:
    """Where the launcher keeps its copy of an artifact."""
    return Path(re.sub(r"^(minio|s3)://", r"/\1/", re.sub(r"^gs://", "/gcs/", uri)))
