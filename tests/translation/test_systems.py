import json
import subprocess
import sys

import pytest

from support import toy
from teachback.config.languages import Direction
from teachback.config.models import Decoding, Runtime
from teachback.errors import UserError
from teachback.translation.long_lines import split_to_fit
from teachback.translation.manifest import MANIFEST, copy_system
from teachback.translation.translator import load_system

EN_HA = Direction.parse("en-ha")


def load(folder, **runtime):
    return load_system(folder, Decoding(), Runtime(threads=1, **runtime))


@pytest.fixture(params=["teacher-bt1", "combination/en-ha"])
def folder(request, trained):
    return trained / "outputs/models" / request.param


def test_a_translation_does_not_depend_on_its_neighbours_or_the_batch_size(folder):
    lines = toy.lines("en", 12, seed="new")
    one_by_one = [load(folder).translate([line], EN_HA)[0] for line in lines]
    assert len(set(one_by_one)) == len(lines)
    assert load(folder).translate(lines, EN_HA) == one_by_one
    assert load(folder, decode_batch_tokens=20).translate(lines, EN_HA) == one_by_one


def test_blank_lines_stay_blank_and_in_place(folder):
    translations = load(folder).translate(["", "red dog sees fish", " \t", "old bird eats"], EN_HA)
    assert list(map(bool, translations)) == [False, True, False, True]


def test_a_line_far_longer_than_the_model_takes_is_still_one_line(folder):
    (translation,) = load(folder).translate([" ".join(toy.lines("en", 400, seed=1))], EN_HA)
    assert set(translation.split()) & set(toy.WORDS["ha"])


@pytest.mark.parametrize("text", ["red dog. old bird! " * 40, "red " * 500, "字" * 300])
def test_splitting_loses_nothing(vocabulary, text):
    parts = split_to_fit(text.strip(), vocabulary, 20)
    assert "".join(parts).replace(" ", "") == text.replace(" ", "")
    assert max(map(len, vocabulary.encode(parts))) <= 20


def test_splitting_prefers_the_end_of_a_sentence(vocabulary):
    parts = split_to_fit("red dog. the old bird sees small fish", vocabulary, 7)
    assert parts == ["red dog.", "the old bird sees small fish"]


def test_a_direction_that_the_system_lacks_is_refused_with_those_it_has(folder):
    with pytest.raises(UserError, match=r"does not translate ha-zu; it has en-ha"):
        load(folder).translate(["ja"], Direction.parse("ha-zu"))


def test_a_system_from_a_later_release_is_refused(folder, tmp_path):
    copy_system(folder, tmp_path / "copy")
    manifest = tmp_path / "copy" / MANIFEST
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(UserError, match=r"format 99.*upgrade"):
        load(tmp_path / "copy")


def test_translating_imports_neither_torch_nor_dvc(trained):
    program = (
        "import sys; from teachback.cli.main import main;"
        "status = main(['translate', '--from', 'en', '--to', 'ha']);"
        "sys.exit(status or sorted({'torch', 'dvc'} & set(sys.modules)) or 0)"
    )
    result = subprocess.run(
        [sys.executable, "-c", program], cwd=trained, input=b"red dog\n", capture_output=True
    )
    assert (result.returncode, result.stderr) == (0, b"")
