"""The docs cover every key of params.yaml, and point only to things that exist."""

import re
from collections import defaultdict
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel

from teachback.config.schema import Config

ROOT = Path(__file__).parent.parent
FOLDERS = ("", "docs", "components", "k8s", "mlflow", "benchmarks")
PAGES = sorted(str(x.relative_to(ROOT)) for each in FOLDERS for x in (ROOT / each).glob("*.md"))
PAGES_OF_KEYS = ("docs/configuration.md", "docs/data.md")


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", (ROOT / page).read_text())


def code_spans(text):
    return re.findall(r"`([^`\n]+)`", text)


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for each in get_args(annotation) for model in models_in(each)]


def keys(model, path=()):
    """Each field that holds a value, with one of the places where it can be written."""
    for name, field in model.model_fields.items():
        here = (*path, field.alias or name)
        if not models_in(field.annotation):
            yield (model, name), here
        for each in models_in(field.annotation):
            yield from keys(each, here)


def documented(text):
    """Each key that the text names, with those that its section is about."""
    for section in re.split(r"(?m)^## ", text):
        named = []
        for cell in re.split(r"\||\n\n", section):
            before = ()
            for key in map(parts, re.findall(r"`([\w.]+)(?:: [^`]*)?`", cell)):
                # In "`dae.drop_rate`, `blank_rate`", both are under `dae`.
                before = key if len(key) > 1 else (*before[:-1], *key)
                named += [key, before]
        heading, in_examples = section.partition("\n")[0], re.findall(r"(?m)^ *(\w+):", section)
        about = {*heading.lower().split(), *in_examples, *(key[-1] for key in named if key)}
        yield from ((key, about) for key in named)


def parts(key):
    """Capitals stand for a name that the user gives."""
    return tuple(part for part in key.split(".") if part.islower())


def undocumented(text):
    named, places = list(documented(text)), defaultdict(list)
    for field, path in keys(Config):
        places[field].append(path)

    def is_named(path):
        above = [(path[: -len(key)], about) for key, about in named if path[-len(key) :] == key]
        return any(not rest or {rest[0], rest[-1]} & about for rest, about in above)

    return [".".join(paths[0]) for paths in places.values() if not any(map(is_named, paths))]


def test_every_key_is_documented_in_its_own_section():
    missing = undocumented("\n## ".join((ROOT / page).read_text() for page in PAGES_OF_KEYS))
    assert not missing, f"no section about their parent keys names these: {' '.join(missing)}"


def test_the_same_word_in_another_section_does_not_document_a_key():
    missing = undocumented("## `training`\n| `seed` | 1 |\n## `data`\nIt has a seed too.")
    assert "data.seed" in missing
    assert "training.seed" not in missing


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", re.sub(r"\]\([^)]*\)", "", prose(page)))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = (ROOT / page).parent / (path or Path(page).name)
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_the_source_files_that_a_page_names_exist(page):
    files = [x.as_posix() for each in ("src", "tests", ".ci") for x in (ROOT / each).rglob("*.py")]
    named = [span for span in code_spans(prose(page)) if re.fullmatch(r"[\w./]+\.py", span)]
    assert named
    assert [x for x in named if not any(file.endswith(f"/{x}") for file in files)] == []
