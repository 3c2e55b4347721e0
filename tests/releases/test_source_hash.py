"""Which edits count as a change to a kind's code."""

import ast
import shutil
import subprocess
from pathlib import Path

import pytest

import teachback
from support import toy
from teachback.pipeline import source_hash
from teachback.pipeline.source_hash import SourceHashes
from teachback.stages.job import Role
from teachback.stages.record import job_types

PACKAGE = Path(teachback.__file__).parent
KINDS = {each.kind.name: each for each in job_types()}
TRAINING = {name for name, each in KINDS.items() if each.kind.role is Role.TRAINING}


def hashes(package, names):
    source = SourceHashes(package)
    return {(x, source.of_definition(KINDS[x].__module__, KINDS[x].__name__)) for x in names}


@pytest.fixture(scope="module")
def released():
    return hashes(PACKAGE, KINDS)


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(PACKAGE, tmp_path / "teachback", ignore=shutil.ignore_patterns("*.pyc"))


@pytest.fixture
def changed_kinds(package, released):
    return lambda names=KINDS: {name for name, _ in hashes(package, names) - released}


def replace(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


def edit_every_definition(*files):
    assert files
    for file in files:
        tree = ast.parse(file.read_bytes())
        for node in tree.body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                node.body.append(ast.Pass())
        file.write_text(ast.unparse(tree))


def test_a_new_runtime_flag_changes_no_kind(package, changed_kinds):
    flag = "    parallel_stages: "
    replace(package / "config/models.py", flag, f"    is_new: bool = False\n{flag}")
    assert changed_kinds() == set()


def test_a_new_reader_changes_no_training_kind(package, changed_kinds):
    replace(package / "config/sources.py", "Format = Literal[", 'Format = Literal["new", ')
    edit_every_definition(*package.glob("corpus/readers/*.py"))
    assert "prepare" in (changed := changed_kinds())
    assert not changed & TRAINING


def test_a_new_section_of_the_report_changes_no_training_kind(package, changed_kinds):
    replace(package / "evaluation/report/page.html", "<h2", "<h2>New</h2><h2")
    edit_every_definition(
        *package.glob("evaluation/report/*.py"),
        *package.glob("stages/evaluate/*.py"),
        package / "evaluation/tables.py",
    )
    assert "report" in (changed := changed_kinds())
    assert not changed & TRAINING


@pytest.mark.parametrize("part", ["model/*", "losses/*", "optim/*", "data/sampl*", "data/mix*"])
def test_a_change_to_the_model_loss_optimiser_or_sampling_changes_every_training_kind(
    package, changed_kinds, part
):
    files = sorted(x for x in package.glob(f"training/{part}.py") if x.stem != "__init__")
    assert files
    for file in files:
        original = file.read_bytes()
        edit_every_definition(file)
        assert changed_kinds([*TRAINING, "vocab"]) == TRAINING, file
        file.write_bytes(original)


MODULES = {
    "kind.py": """
        from math import floor as rounded
        from teachback.config.models import Shape, Runtime
        from teachback.a import first
        from teachback.b import second
        from teachback.tools import third
        from teachback import whole
        class Job:
            shape: Shape
            runtime: Runtime
            def run(events: Unread):
                from .lazy import fourth
                events.note("starting")
                if not first(second, third, fourth, ["python", "-m", "teachback.child"]):
                    raise UserError("no")
                return rounded(whole.ninth)
        class Unread: size = 10
    """,
    "a.py": "first = 1\nsecond = 11\nspare = 12\nseed(13)",
    "b.py": "first = 2\nsecond = 22",
    "lazy.py": "fourth = 4",
    "child.py": "rate = 5",
    "child.html": "<p>6</p>",
    "unused.py": "rate = 7",
    "whole.py": "ninth = 99",
    "tools/__init__.py": "third = 3",
    "config/models.py": "class Shape: width = added(8)\nclass Runtime: threads = 14",
}


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ('"starting"', '"going"', False),
        ('"no"', 'f"not {Unread}"', False),
        ("rate = 7", "rate = 0", False),
        ("spare = 12", "spare = 0", False),
        ("size = 10", "size = 0", False),
        ("threads = 14", "threads = 0", False),
        ("from teachback.tools import third", "third = 3", False),
        ("rate = 5", "rate = (5)  # five", False),
        ("rate = 5", "rate = 5.0", True),
        ("fourth = 4", "fourth = 0", True),
        ("third = 3", "third = 0", True),
        ("ninth = 99", "ninth = 0", True),
        ("seed(13)", "seed(0)", True),
        ("<p>6", "<p>0", True),
        ("added(8)", "added(9)", True),  # a default that no job stores
        ("floor as", "ceil as", True),
        ("a import first", "a import second as first", True),
        ("a import first\nfrom teachback.b", "b import first\nfrom teachback.a", True),
    ],
)
def test_what_counts_as_a_kinds_code(tmp_path, old, new, counts):
    def hashed(package, change):
        for name, text in MODULES.items():
            toy.write(package / name, [change(text.replace("\n        ", "\n"))])
        return SourceHashes(package).of_definition("teachback.kind", "Job")

    assert any(old in text.replace("\n        ", "\n") for text in MODULES.values())
    edited = hashed(tmp_path / "edited/teachback", lambda text: text.replace(old, new))
    assert (edited != hashed(tmp_path / "teachback", str)) == counts


@pytest.mark.parametrize("python", ["python3.11", "python3.12", "python3.13", "python3.14"])
def test_every_python_gives_the_same_hash(python, tmp_path):
    if not shutil.which(python) or subprocess.run([python, "-V"], capture_output=True).returncode:
        pytest.skip(f"{python} is not on PATH")
    package = shutil.copytree(PACKAGE, tmp_path / "teachback")
    toy.write(package / "formats.py", ['text = f"{1:{2}} {3!r:>{4}.{5}f} {6=}" "a" f"{{b}}" ""'])
    program = (
        "import pathlib, runpy, sys; hashes = runpy.run_path(sys.argv[1])['SourceHashes'];"
        "source = hashes(pathlib.Path(sys.argv[2]));"
        "print(source.of_package(), source.of_definition(*sys.argv[3:]))"
    )
    kind, source = (KINDS["student"].__module__, KINDS["student"].__name__), SourceHashes(package)
    found = subprocess.check_output([python, "-c", program, source_hash.__file__, package, *kind])
    assert found.decode().split() == [source.of_package(), source.of_definition(*kind)]
