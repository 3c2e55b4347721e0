"""Fills in the small installation's metadata from the full one's, so that nothing is said twice."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement


class FromTheFullProject(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        full = tomllib.loads(Path(self.root, "../pyproject.toml").read_text("utf-8"))["project"]
        ranges = {Requirement(each).name: each for each in full["dependencies"]}
        metadata |= {key: full[key] for key in ("version", "license", "requires-python", "scripts")}
        metadata["dependencies"] = [ranges[name] for name in self.config["libraries"]]
        metadata["optional-dependencies"] = {
            name: full["optional-dependencies"][name] for name in self.config["extras"]
        }
