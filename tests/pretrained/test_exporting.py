"""`export --format transformers`, read back by transformers."""

import io
import re

import pytest
import transformers

from support import hugging_face, toy
from support.models import EN_HA, TINY, new_model, saved
from support.workspaces import make_workspace, run_without_dvc
from teachback.config.models import Decoding, Runtime
from teachback.corpus.vocabulary import EOS, Vocabulary, train_vocabulary
from teachback.errors import UserError
from teachback.pretrained.export import TRANSFORMERS_FORMAT
from teachback.translation.manifest import VOCABULARY
from teachback.translation.standalone import CTRANSLATE2_FORMAT, write_standalone
from teachback.translation.translator import load_system

LINES = toy.lines("en", 10, seed=5)


def by_the_readme(system, form, out, monkeypatch, capsys):
    write_standalone(system, EN_HA, form, out)
    monkeypatch.chdir(out)
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(LINES) + "\n"))
    capsys.readouterr()
    exec(re.search(r"(?s)```python\n(.*)```", (out / "README.md").read_text())[1], {})
    return capsys.readouterr().out.splitlines()


def ours(system):
    return load_system(system, Decoding(), Runtime(threads=1)).translate(LINES, EN_HA)


def test_a_teacher_gives_the_same_translations(trained, tmp_path, monkeypatch, capsys):
    system = trained / "outputs/models/teacher-bt1"
    assert by_the_readme(system, TRANSFORMERS_FORMAT, tmp_path, monkeypatch, capsys) == ours(system)


def test_the_other_tool_searches_as_the_workspace_did(trained, tmp_path):
    system, decoding = (
        trained / "outputs/models/teacher-bt1",
        Decoding(beam_size=3, length_penalty=1.5),
    )
    write_standalone(system, EN_HA, TRANSFORMERS_FORMAT, tmp_path / "hf", decoding)
    write_standalone(system, EN_HA, CTRANSLATE2_FORMAT, tmp_path / "ct2", decoding)

    settings = transformers.GenerationConfig.from_pretrained(tmp_path / "hf")
    assert (settings.num_beams, settings.length_penalty) == (3, 1.5)
    assert "beam_size=3, length_penalty=1.5" in (tmp_path / "ct2/README.md").read_text()


def test_a_fine_tuned_model_gives_the_same_translations(tmp_path, monkeypatch, capsys):
    original = hugging_face.nllb(tmp_path / "nllb", d_model=64, init_std=0.05)
    shape = {"encoder_layers": 1, "decoder_layers": 1, "width": 64, "feed_forward": 16, "heads": 2}
    baseline = {"init": "big", "model": shape, "training": {"updates": 450}}
    changes = {"pretrained.big": {"path": str(original)}, "baseline": baseline}
    run_without_dvc(make_workspace(tmp_path / "work", changes=changes), "baseline-en-ha")
    system = tmp_path / "work/outputs/models/baseline/en-ha"

    references = [
        " ".join(toy.WORDS["ha"][toy.WORDS["en"].index(x)] for x in line.split()) for line in LINES
    ]
    assert sum(map(str.__eq__, ours(system), references)) >= 5
    for name, form in {"transformers": TRANSFORMERS_FORMAT, "ct2": CTRANSLATE2_FORMAT}.items():
        assert by_the_readme(system, form, tmp_path / name, monkeypatch, capsys) == ours(system)


@pytest.mark.parametrize("algorithm", ["unigram", "bpe"])
def test_its_tokenizer_splits_and_joins_text_as_ours_does(tmp_path, algorithm):
    text = toy.lines("en", 200, seed=0) + toy.lines("ha", 200, seed=0)
    vocabulary = train_vocabulary(text, tmp_path / "v", 310, algorithm, ["en", "ha"])
    system = saved(new_model(vocabulary), vocabulary, tmp_path / "system", language_tags=True)
    write_standalone(system, EN_HA, TRANSFORMERS_FORMAT, tmp_path / "out")
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "out")

    for line in ["red  dog , sees", " ƙarami 日本 dogs ", "e\u0301 and 3.5%", *LINES]:
        (tokens,) = Vocabulary(system / VOCABULARY).encode([line])
        assert tokenizer(line).input_ids == [vocabulary.language_tag("ha"), *tokens, EOS]
        assert tokenizer.decode(
            tokenizer(line).input_ids, skip_special_tokens=True
        ) == vocabulary.decode(tokens)


def test_what_transformers_cannot_load_is_refused(trained, vocabulary, tmp_path):
    post = new_model(vocabulary, TINY.model_copy(update={"norm": "post"}))
    for system, message in {
        saved(post, vocabulary, tmp_path / "post"): "norm: post",
        trained / "outputs/models/combination/en-ha": "three models",
    }.items():
        with pytest.raises(UserError, match=message):
            write_standalone(system, EN_HA, TRANSFORMERS_FORMAT, tmp_path / "out")
