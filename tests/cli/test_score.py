import json

import pytest
import sacrebleu

from support import toy
from support.reading import piped
from teachback.cli.main import main

REFERENCES = ["the red dog sees the old bird.", "the small fish eats, and the dog sees."]
GUESSES = ["the red dog sees an old bird.", "a small fish eats, and the dog"]


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(references, *flags, **hypotheses):
        for name, lines in {"ref": references, **hypotheses}.items():
            toy.write(tmp_path / name, lines)
        status = main(["score", "--ref", "ref", "--lang", "en", *hypotheses, *flags])
        return status, capsys.readouterr()

    return run


def test_scores_are_sacrebleus_in_argument_order(score):
    _, output = score(REFERENCES, "--json", guess=GUESSES, exact=REFERENCES)
    guess, exact = json.loads(output.out)
    assert (guess["file"], exact["file"]) == ("guess", "exact")
    assert guess["bleu"] == sacrebleu.corpus_bleu(GUESSES, [REFERENCES]).score
    assert guess["chrf"] == sacrebleu.corpus_chrf(GUESSES, [REFERENCES]).score
    assert guess["chrfpp"] == sacrebleu.corpus_chrf(GUESSES, [REFERENCES], word_order=2).score
    assert exact["bleu"] == pytest.approx(100)


def test_the_table_carries_the_signatures(score):
    _, output = score(REFERENCES, exact=REFERENCES)
    assert output.out.splitlines()[1].split() == ["exact", *["100.00"] * 3]
    assert "BLEU nrefs:1|case:mixed|eff:no|tok:13a" in output.out


def test_references_that_are_not_nfc_are_scored_as_they_are_and_as_nfc(score):
    _, output = score(["a b c d cafe\u0301"], "--json", guess=["a b c d caf\xe9"])
    (found,) = json.loads(output.out)
    assert found["bleu"] < 70
    assert found["bleu_nfc"] == pytest.approx(100)


def test_a_second_reference_counts(score, tmp_path):
    toy.write(tmp_path / "other", GUESSES)
    _, output = score(REFERENCES, "--json", "--ref", "other", guess=GUESSES)
    assert json.loads(output.out)[0]["bleu"] == pytest.approx(100)


def test_a_pipe_is_read_whole(score):
    with piped("\n".join(REFERENCES)) as path:
        _, output = score(REFERENCES, path, "--json")
    assert json.loads(output.out)[0]["bleu"] == pytest.approx(100)


def test_files_of_unequal_length_are_refused(score):
    status, output = score(REFERENCES, guess=GUESSES * 2)
    assert status == 1
    assert "guess has 4 lines but ref has 2 lines" in output.err
