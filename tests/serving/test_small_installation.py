"""The wheel that small/ builds, in a Python that sees only what that wheel asks for."""

import ast
import re
import subprocess
import sys
import zipfile
from importlib.metadata import distribution, distributions, version
from pathlib import Path

import pytest
import requests
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

from support.serving import ENGLISH, HAUSA, paragraphs_of, service_of, word_file

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "src/teachback"
LEFT_OUT = (
    *("teachback.cli.systems.system_choice", "teachback.config.params", "teachback.history"),
    *("teachback.workspace", "teachback.evaluation.any_translations"),
    *("fasttext", "polyglot", "pypdfium2"),  # like the above, only for a workspace
    *("nvidia", "tokenizers"),  # the extras
    "pyarrow",  # for a memory in Parquet or Arrow; it is half the size of all the rest
    "compression",  # Python 3.14's own
)
USED_BY_ANOTHER = {"defusedxml"}  # openpyxl


def required(installed, extras=("",)):
    asked = map(Requirement, installed.requires or ())
    return [
        x for x in asked if not x.marker or any(x.marker.evaluate({"extra": y}) for y in extras)
    ]


def top_level(installed):
    return {each.parts[0] for each in installed.files} - {"..", "__pycache__"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The wheel, unpacked beside links to its libraries and to theirs."""
    folder = tmp_path_factory.mktemp("small")
    (wheel,) = WheelBuilder(str(ROOT / "small")).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    waiting = required(*distributions(path=[str(folder)]))
    while waiting:
        installed = distribution((asked := waiting.pop()).name)
        waiting += required(installed, ("", *asked.extras))
        for name in top_level(installed):
            if not (folder / name).exists():
                (folder / name).symlink_to(installed.locate_file(name))
    return folder


@pytest.fixture
def teachback(site, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.chdir(tmp_path)
    command = [sys.executable, "-S", "-m", "teachback"]
    return lambda *words: subprocess.run([*command, *words], capture_output=True, text=True)


def libraries_imported(starts):
    """Inside functions too, by these modules and by all of ours that they import."""
    waiting, seen, libraries = list(starts), set(), set()
    while waiting:
        if (name := waiting.pop()) in seen or name.startswith(LEFT_OUT):
            continue
        seen.add(name)
        top, *parts = name.split(".")
        if top != "teachback":
            libraries.add(top)
            continue
        waiting.append(".".join([top, *parts[:-1]]))
        files = (PACKAGE.joinpath(*parts, "__init__.py"), Path(f"{PACKAGE.joinpath(*parts)}.py"))
        for node in (x for each in files if each.exists() for x in ast.walk(parsed(each))):
            if isinstance(node, ast.Import):
                waiting += [each.name for each in node.names]
            elif isinstance(node, ast.ImportFrom):
                waiting += [f"{node.module}.{each.name}" for each in node.names]
    return libraries - sys.stdlib_module_names


def parsed(path):
    return ast.parse(path.read_bytes())


def test_it_asks_for_the_libraries_that_translating_and_serving_import_and_no_others(site):
    formats = re.findall(r'"(\w+):read_\w+"', (PACKAGE / "formats/suffixes.py").read_text())
    assert "word" in formats
    starts = ["api", "cli.main", "cli.systems.translate", "cli.systems.serve"]
    starts += [f"formats.{each}" for each in formats]  # which are imported by name
    imported = libraries_imported(f"teachback.{each}" for each in starts)

    def modules(names):
        return {each.partition(".")[0] for each in names}

    missing = imported - modules(each.name for each in site.iterdir())
    assert not missing, "add their libraries to small/pyproject.toml"
    (wheel,) = distributions(name="teachback-translate", path=[str(site)])
    names = {each.name for each in required(wheel)}
    unused = {x for x in names if not modules(top_level(distribution(x))) & imported}
    assert unused == USED_BY_ANOTHER


def test_its_help_lists_the_commands_that_it_has(teachback):
    listed = re.findall(r"(?m)^\W+(init|run|translate|serve) ", teachback("--help").stdout)
    assert listed == ["translate", "serve"]
    assert teachback("--version").stdout == f"teachback {version('teachback')}\n"


@pytest.mark.parametrize("words", ["init hausa", "import --help", "translate"])
def test_what_it_lacks_is_refused_in_one_line_before_any_work(teachback, tmp_path, words):
    done = teachback(*words.split())
    assert done.returncode == 1
    assert re.fullmatch(r"error: .* not in this small installation.*pip install.*\n", done.stderr)
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("teachback")
def test_it_serves_the_page_and_a_document_with_a_glossary_and_a_memory(export, tmp_path):
    (tmp_path / "terms.tsv").write_text("en\tha\nclinic\tasibiti\n")
    (tmp_path / "memory.csv").write_text("en,ha\nWash your hands.,Ku wanke hannuwanku.\n")
    flags = ["--glossary", "terms.tsv", "--memory", "memory.csv"]
    files = {"file": ("a.docx", word_file(ENGLISH, "clinic", "Wash your hands."))}
    with service_of(export, *flags, python=[sys.executable, "-S", "-m", "teachback"]) as service:
        assert "<textarea" in requests.get(service.url).text
        url, form = f"{service.url}/translate_file", {"source": "en", "target": "ha"}
        link = requests.post(url, form, files=files).json()["translatedFileUrl"]
        found = paragraphs_of(requests.get(link).content)
    assert found == [HAUSA, "asibiti", "Ku wanke hannuwanku."]
