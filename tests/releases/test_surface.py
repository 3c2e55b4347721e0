"""Everything that a user's program may name. surface.txt lists it, so that a removal fails here.

To add new names to the list: PYTHONPATH=tests python tests/releases/test_surface.py
"""

import inspect
import io
import json
from contextlib import redirect_stdout
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from pydantic import BaseModel

import teachback
from support import toy
from teachback.cli.main import build_app, main
from teachback.config.migration import CHANGES, Respelt
from teachback.config.schema import Config

PINNED = Path(__file__).with_name("surface.txt")


def commands():
    for name, command in (app := build_app()).resolved_commands().items():
        if name.startswith("-") or not command.show:
            continue
        yield from (f"teachback {name} {flag}" for flag in command.help_flags)
        for each in command.assemble_argument_collection(default_parameter=app.default_parameter):
            for flag in each.names:
                yield f"teachback {name} {flag}"
                yield from (f"teachback {name} {flag} {x}" for x in each.get_choices() or ())


def keys(annotation, path):
    """With the words that each may be set to."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield f"{path}.{field.alias or name}"
            yield from keys(field.annotation, f"{path}.{field.alias or name}")
    elif isinstance(annotation, str):
        yield f"{path}: {annotation}"
    else:
        for argument in get_args(annotation):
            yield from keys(argument, path)


def python_api():
    yield from (f"teachback.{name}" for name in teachback.__all__)
    yield from (
        f"teachback.score({each})" for each in inspect.signature(teachback.score).parameters
    )
    for owner in (teachback.Translator, teachback.Workspace):
        for name, member in vars(owner).items():
            if name == "__init__" or not name.startswith("_"):
                yield f"{owner.__name__}.{name}"
                parameters = inspect.signature(member).parameters if callable(member) else ()
                yield from (f"{owner.__name__}.{name}({each})" for each in parameters)


def score_json():
    """The JSON of `lineage` and the CSV of `compare` are pinned whole, in test_stored.py."""
    with TemporaryDirectory() as folder, redirect_stdout(printed := io.StringIO()):
        file = str(toy.write(Path(folder, "text"), toy.lines("en", 3, seed=0)))
        assert main(["score", "--ref", file, "--lang", "en", file, "--json"]) == 0
    (scores,) = json.loads(printed.getvalue())
    return (f"score --json: {key} is {type(value).__name__}" for key, value in scores.items())


def surface():
    return {*commands(), *keys(Config, "params"), *python_api(), *score_json()}


def pinned():
    return set(PINNED.read_text().splitlines())


def is_migrated(line):
    key, _, value = line.removeprefix("params.").partition(": ")
    changes = (x for x in CHANGES if fnmatchcase(key, x.key) or fnmatchcase(key, f"{x.key}.*"))
    return any(not isinstance(x, Respelt) or x.old == value for x in changes)


def test_no_command_flag_key_or_python_name_has_gone():
    assert "teachback run --until" in pinned()
    assert not [line for line in pinned() - surface() if not is_migrated(line)]


def test_the_scores_file_keeps_its_shape(trained):
    scores = json.loads((trained / "reports/scores.json").read_bytes())
    cell = scores["test"]["final"]["en-ha"]

    assert {"dev", "test"} <= scores.keys()
    for metric in ("bleu", "chrf", "chrfpp"):
        assert isinstance(cell[f"{metric}_signature"], str)
        for suffix in ("", "_ci", "_p_baseline", "_p_previous"):
            assert isinstance(cell[metric + suffix], float)
    assert {"previous", "off_target", "empty", "looping"} <= cell.keys()


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in sorted(pinned() | surface())))
