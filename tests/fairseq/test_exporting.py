"""`teachback export`, and the official tools on what it writes."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import toy
from support.fairseq import fairseq_log_probabilities, needs_fairseq
from support.models import EN_HA, TINY, log_probabilities, new_model, roughened, saved
from teachback.cli.main import main
from teachback.config.models import Decoding, Runtime
from teachback.fairseq.export import CHECKPOINT, FAIRSEQ_FORMAT
from teachback.translation.standalone import write_standalone
from teachback.translation.translator import load_system

LINES = toy.lines("en", 6, seed="export")


@pytest.fixture
def export(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(trained)
    out = str(tmp_path / "out")
    return lambda form, system: main(
        ["export", out, "--format", form, "--from", "en", "--to", "ha", "--system", system]
    )


def follow_the_readme(folder):
    language, code = re.search(
        r"(?s)```(\w+)\n(.*)```", (folder / "README.md").read_text()
    ).groups()
    code = code.replace("fairseq-", "python -m teachback fairseq ")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
    return subprocess.run(
        [language, "-c", code],
        cwd=folder,
        env=os.environ | {"PATH": path},
        input="\n".join(LINES) + "\n",
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout


def our_translations(system):
    return load_system(system, Decoding(), Runtime(threads=1)).translate(LINES, EN_HA)


@needs_fairseq
def test_fairseq_gives_our_log_probabilities_before_and_after_the_norm(vocabulary, tmp_path):
    sides = list(map(vocabulary.encode, zip(*toy.rows(["en", "ha"], 8, 0), strict=True)))
    pieces = [list(map(vocabulary.as_pieces, side)) for side in sides]
    ours, cases = [], []
    for norm in ("pre", "post"):
        shape = TINY.model_copy(update={"encoder_layers": 3, "decoder_layers": 2, "norm": norm})
        model = roughened(new_model(vocabulary, shape))
        system = saved(model, vocabulary, tmp_path / f"{norm}-system")
        write_standalone(system, EN_HA, FAIRSEQ_FORMAT, tmp_path / norm)
        ours.append(pytest.approx(log_probabilities(model, *sides), abs=1e-4))
        cases.append((tmp_path / norm / CHECKPOINT, *pieces))

    assert fairseq_log_probabilities(cases) == ours


@needs_fairseq
def test_the_fairseq_readme_translates_as_we_do(export, trained, tmp_path):
    assert export("fairseq", "teacher-bt1") == 0
    theirs = re.findall(r"^D-\d+\t\S+\t(.*)", follow_the_readme(tmp_path / "out"), re.MULTILINE)
    assert theirs == our_translations(trained / "outputs/models/teacher-bt1")


def test_the_ctranslate2_readme_translates_as_we_do(export, trained, tmp_path):
    assert export("ctranslate2", "teacher-bt1") == 0
    theirs = follow_the_readme(tmp_path / "out").splitlines()
    assert theirs == our_translations(trained / "outputs/models/teacher-bt1")


def test_a_combination_is_exported_as_its_three_models(export, tmp_path):
    assert export("ctranslate2", "combination") == 0
    assert {path.parent.name for path in tmp_path.rglob("model.bin")} == {"out", "first", "second"}
    assert "`<HYP> y1 <HYP> y2`" in (tmp_path / "out/README.md").read_text()


def test_a_folder_that_holds_anything_is_left_alone(export, tmp_path, capsys):
    mine = toy.write(tmp_path / "out/mine.txt", ["precious"])
    assert export("ctranslate2", "final") == 1
    assert "already exists" in capsys.readouterr().err
    assert list(tmp_path.rglob("*")) == [mine.parent, mine]
