"""What must stay true of the repository itself."""

import ast
from collections import Counter
from pathlib import Path

import pytest

from teachback.cli.main import main

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "src/teachback"
ENTRY_POINTS = (PACKAGE / "__init__", PACKAGE / "__main__")
PROSE = PACKAGE / "corpus/readers/prose"  # reads documents with the code that translates them
# A layer imports only from those after it.
LAYERS = (
    "cli workspace serving formats api kubeflow tracking history planning pipeline stages "
    "pretrained fairseq training translation evaluation corpus config files events errors"
).split()


@pytest.mark.parametrize(
    "name", ["params.yaml", "dvc.yaml", ".dvc/config", ".dvcignore", ".teachback/stage.sh"]
)
def test_the_repository_is_a_workspace_on_the_demo_profile(tmp_path, name):
    assert main(["init", str(tmp_path / "demo")]) == 0
    assert (ROOT / name).read_text() == (tmp_path / "demo" / name).read_text()


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_down():
    imports = {
        (path.relative_to(PACKAGE).parts[0].removesuffix(".py"), module.split(".")[1])
        for path in PACKAGE.rglob("*.py")
        for module in imported_modules(path)
        if module.startswith("teachback.") and path.parent / path.stem not in (*ENTRY_POINTS, PROSE)
    }
    assert ("cli", "pipeline") in imports
    assert not {(a, b) for a, b in imports if LAYERS.index(a) > LAYERS.index(b)}


def test_one_package_touches_dvcs_internals():
    folders = {
        path.parent
        for path in PACKAGE.rglob("*.py")
        if any(module.startswith("dvc.") for module in imported_modules(path))
    }
    assert folders == {PACKAGE / "pipeline/dvc"}


def test_no_two_public_classes_share_a_name():
    names = Counter(
        node.name
        for path in PACKAGE.rglob("*.py")
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert names["Translator"] == 1
    assert [name for name, count in names.items() if count > 1] == []
