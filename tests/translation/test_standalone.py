"""The program in the README of a CTranslate2 export."""

import io
import re

import ctranslate2
import pytest

from support import toy
from support.models import EN_HA
from teachback.translation.standalone import CTRANSLATE2_FORMAT, write_standalone


@pytest.fixture
def follow_the_readme(trained, tmp_path, monkeypatch, capsys):
    write_standalone(trained / "outputs/models/teacher-bt1", EN_HA, CTRANSLATE2_FORMAT, tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(text):
        monkeypatch.setattr("sys.stdin", io.StringIO(text))
        exec(re.search(r"(?s)```python\n(.*)```", (tmp_path / "README.md").read_text())[1], {})
        return capsys.readouterr().out.splitlines()

    return run


def test_every_sentence_of_a_long_line_is_translated(follow_the_readme):
    long, blank = follow_the_readme(". ".join(toy.lines("en", 100, seed=1)) + "\n\n")
    assert len(long.split()) > 300
    assert blank == ""


def test_a_translation_is_not_cut_at_256_subwords(follow_the_readme, monkeypatch):
    class Wordy(ctranslate2.Translator):
        """The toy model, made to write at length as a real one does for a long sentence."""

        def translate_batch(self, sources, **options):
            prefixes = [["▁ja"] * 300] * len(sources)
            return super().translate_batch(sources, target_prefix=prefixes, **options)

    monkeypatch.setattr(ctranslate2, "Translator", Wordy)
    (line,) = follow_the_readme("red dog " * 100)
    assert len(line.split()) >= 300
