"""`teachback.Translator` and `translate --model`, with no workspace."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import toy
from teachback import Translator, UserError
from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.translation.manifest import copy_system
from teachback.translation.package import INDEX, Package

# As on a machine that has only what translating needs.
WITHOUT_THE_PIPELINE = """
import sys
sys.modules.update(dict.fromkeys(["torch", "dvc", "mlflow", "transformers", "sacrebleu", "ruamel"]))
from teachback.cli.main import main
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture(scope="module")
def folder(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    copy_system(trained / "outputs/models/teacher-bt1", folder / "one")
    copy_system(trained / "outputs/models/combination/ha-en", folder / "other")
    systems = {Direction.parse("en-ha"): "one", Direction.parse("ha-en"): "other"}
    Package(systems=systems, decoding=Decoding(beam_size=2)).write(folder)
    return folder


@pytest.fixture(scope="module")
def translator(folder):
    return Translator(folder, threads=1)


def test_it_gives_the_translations_that_were_scored(translator, trained):
    sources = (trained / "corpus/parallel/en-ha/test.ha").read_text().splitlines()
    scored = (trained / "outputs/translations/combination/test/ha-en.txt").read_text()
    assert translator.directions == [("en", "ha"), ("ha", "en")]
    assert translator.translate(iter(sources), target="en") == scored.splitlines()


def test_a_str_keeps_its_lines_and_an_item_stays_one_item(translator):
    lines = ["red dog sees fish", "", "old bird\neats fish"]
    first, blank, last = translator.translate(lines, source="en")
    assert (bool(first), blank, "\n" in last) == (True, "", False)
    assert translator.translate("\nred dog sees fish\r\n \n", source="en") == f"\n{first}\n\n"
    assert translator.translate([], source="en") == []


def test_a_line_of_5000_words_is_translated_to_its_end(translator, monkeypatch):
    """The model is a toy, so this checks what it is given."""
    words = [word for line in toy.lines("en", 1100, seed=1) for word in line.split()][:5000]
    system, given = translator._systems[Direction.parse("en-ha")]._system, []
    real = system._request
    monkeypatch.setattr(system, "_request", lambda x, d: given.extend(x) or real(x, d))

    before, long, after = translator.translate(["red dog", " ".join(words), ""], target="ha")

    assert " ".join(given).split() == ["red", "dog", *words]
    assert len(long.split()) >= len(given) - 1 > 10
    assert (bool(before), after) == (True, "")


def test_threads_may_share_a_translator(translator):
    lines = toy.lines("en", 16, seed="threads")
    with ThreadPoolExecutor(4) as pool:
        separately = list(pool.map(lambda line: translator.translate(line, target="ha"), lines))
    assert separately == translator.translate(lines, target="ha")


@pytest.mark.parametrize("languages", [{}, {"target": "fr"}, {"source": "en", "target": "zu"}])
def test_a_direction_that_is_absent_or_unclear_is_refused_with_those_there_are(
    translator, languages
):
    with pytest.raises(UserError, match="it has en-ha, ha-en"):
        translator.translate("red dog", **languages)


def test_what_was_scored_in_a_gpus_precision_loads_on_a_cpu(folder, translator, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    on_a_gpu = {"decoding": Decoding(beam_size=2, precision="float16")}
    Package.read(copy).model_copy(update=on_a_gpu).write(copy)
    translation = Translator(copy, device="cpu").translate("red dog", target="ha")
    assert translation == translator.translate("red dog", target="ha")


def test_wrong_arguments_are_refused(translator, folder):
    with pytest.raises(TypeError, match="None"):
        translator.translate(["red", None], target="ha")
    for option in ({"beam_size": 0}, {"threads": "2"}, {"device": "tpu"}):
        with pytest.raises(UserError, match=next(iter(option))):
            Translator(folder, **option)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        (INDEX, None, "give a folder that `teachback export` wrote"),
        (INDEX, "{", "is damaged"),
        (INDEX, json.dumps({"format": 2}), "upgrade"),
        ("one/ctranslate2/model.bin", "", "cannot be loaded"),
        ("one/vocabulary.model", "cut short", "or is damaged"),
        ("one/vocabulary.model", None, "is damaged"),
    ],
)
def test_a_damaged_folder_is_refused(folder, tmp_path, file, content, message):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / file).unlink() if content is None else (copy / file).write_text(content)
    with pytest.raises(UserError, match=message):
        Translator(copy)


def test_the_command_needs_no_workspace_and_none_of_the_pipelines_libraries(
    folder, translator, tmp_path
):
    command = [sys.executable, "-c", WITHOUT_THE_PIPELINE, "translate", "--model", folder]
    text = "ja kare gani kifi\n\ntsoho tsuntsu ci kifi\n"
    result = subprocess.run(
        [*command, "--to", "en"], cwd=tmp_path, input=text, capture_output=True, text=True
    )
    assert (result.stderr, result.stdout) == ("", translator.translate(text, target="en"))


def test_using_it_imports_neither_torch_dvc_nor_mlflow(folder):
    program = (
        "import sys, teachback; teachback.Translator(sys.argv[1]).translate('red', target='ha');"
        "sys.exit(sorted({'torch', 'dvc', 'mlflow', 'transformers'} & set(sys.modules)) or 0)"
    )
    result = subprocess.run([sys.executable, "-c", program, folder], capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")
