"""What must stay true of the repository itself."""

import ast
import re
from pathlib import Path

import pytest
from pydantic import BaseModel

from teachback.cli.main import main
from teachback.config import cluster, data, models, outside, schema, sources, steps, tracking

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "src/teachback"
# A layer imports only from those after it.
LAYERS = (
    "cli api kubeflow tracking history pipeline stages pretrained fairseq training translation "
    "evaluation corpus config events errors"
).split()


@pytest.mark.parametrize(
    "name", ["params.yaml", "dvc.yaml", ".dvc/config", ".dvcignore", ".teachback/stage.sh"]
)
def test_the_repository_is_a_workspace_on_the_demo_profile(tmp_path, name):
    assert main(["init", str(tmp_path / "demo")]) == 0
    assert (ROOT / name).read_text() == (tmp_path / "demo" / name).read_text()


def test_imports_point_down():
    imports = {
        (path.parent.relative_to(PACKAGE).parts[0], node.module.split(".")[1])
        for path in PACKAGE.glob("*/**/*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("teachback.")
    }
    assert ("cli", "pipeline") in imports
    assert not {(a, b) for a, b in imports if LAYERS.index(a) > LAYERS.index(b)}


def test_every_key_is_documented():
    keys = {
        key
        for module in (cluster, data, models, outside, schema, sources, steps, tracking)
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, BaseModel)
        for key in kind.model_fields
    }
    pages = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("configuration", "data"))
    code = re.findall(r"`([^`\n]+)`", pages)
    assert not keys - set(re.findall(r"\w+", " ".join(code)))
