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
        language = [] if "--lang" in flags else ["--lang", "en"]
        status = main(["score", "--ref", "ref", *language, *hypotheses, *flags])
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


def test_a_hypothesis_that_is_not_nfc_is_also_scored_as_nfc(score):
    _, output = score(["a b c caf\xe9"], same=["a b c caf\xe9"], decomposed=["a b c cafe\u0301"])
    header, same, decomposed = (line.split() for line in output.out.splitlines()[:3])
    assert (header[-1], same[-1], decomposed[-1]) == ("(NFC)", "100.00", "100.00")
    assert float(decomposed[1]) < 70


def test_lines_with_no_reference_are_skipped_and_counted(score, tmp_path):
    _, output = score([" ", *REFERENCES, "__NULL__"], "--json", guess=["a b", *REFERENCES, "c"])
    (found,) = json.loads(output.out)
    assert (found["bleu"], found["skipped"]) == (pytest.approx(100), 2)
    assert "skipped 2 of 4 lines" in output.err

    toy.write(tmp_path / "other", [REFERENCES[0], ""])
    _, output = score(["", REFERENCES[1]], "--json", "--ref", "other", guess=GUESSES)
    assert json.loads(output.out)[0]["bleu"] == sacrebleu.corpus_bleu(GUESSES, [REFERENCES]).score


def wmt_reference(lines):
    segments = "".join(f'<seg id="{n}">{line}</seg>' for n, line in enumerate(lines))
    return f'<ref lang="en">{segments}</ref>'


WMT = [
    '<dataset><doc><src lang="ha"><seg id="0">a</seg><seg id="1">b</seg></src>',
    *map(wmt_reference, [REFERENCES, GUESSES]),
    "</doc></dataset>",
]


@pytest.mark.parametrize(
    ("lines", "flags"),
    [
        (["ha\ten", *(f"kalma\t{line}" for line in GUESSES)], []),
        ([f"{n}\t{line}" for n, line in enumerate(GUESSES)], ["--column", "2"]),
        ([json.dumps({"translation": {"en": line, "ha": "x"}}) for line in GUESSES], []),
        (WMT, []),
    ],
)
def test_a_reference_is_read_as_the_format_that_it_is(score, lines, flags):
    _, output = score(lines, "--json", *flags, guess=GUESSES)
    assert json.loads(output.out)[0]["bleu"] == pytest.approx(100)


@pytest.mark.parametrize(
    ("references", "guesses", "flags", "cause"),
    [
        ([f"kalma ce\t{line}" for line in REFERENCES], GUESSES, [], "a table: pick a reference's"),
        (REFERENCES, [f"H-{n}\t-0.4\t{x}" for n, x in enumerate(GUESSES)], [], "1: 'H-0'"),
        (REFERENCES, WMT, [], "guess is a WMT test set"),
        (["", ""], GUESSES, [], "no segment has text"),
        (REFERENCES, GUESSES, ["--lang", "chinese"], "not a language code"),
    ],
)
def test_what_cannot_be_scored_is_refused(score, references, guesses, flags, cause):
    status, output = score(references, *flags, guess=guesses)
    assert (status, output.out) == (1, "")
    assert cause in output.err


def test_each_file_has_an_interval_and_a_p_value_against_the_first(score):
    references = toy.lines("en", 60, seed=0)
    worse = [" ".join(line.split()[1:]) if n % 2 else line for n, line in enumerate(references)]
    files = {"first": worse, "again": worse, "better": references}
    first, again, better = json.loads(score(references, "--json", **files)[1].out)
    assert "bleu_p" not in first
    assert (again["bleu_p"], again["bleu_ci"]) == (1, first["bleu_ci"])
    assert max(better["bleu_p"], better["chrfpp_p"]) < 0.01 < first["chrf_ci"]
    last_row = score(references, **files)[1].out.splitlines()[-1]
    assert last_row.split() == ["better", *["±0.00", "p=0.001"] * 3]
