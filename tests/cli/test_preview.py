import random
import subprocess
import sys

import pytest

from support.reading import piped, put
from teachback.cli.main import main


@pytest.fixture
def preview(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    put(tmp_path, "a.en", "one\t two\n\nsame same\nsame same\n")
    put(tmp_path, "a.ha", "ɗaya\u2028biyu\nuku\nsame same\nsame same\n")
    put(tmp_path, "t.csv", "x;y;z\n1;zwölf;twelve\n".encode("cp1252"))
    return lambda arguments: (main(["preview", *arguments.split()]), capsys.readouterr())


@pytest.mark.parametrize("files", ["a.en a.ha", "a.{lang}"])
def test_segments_are_normalised_but_not_filtered_and_notes_stay_apart(preview, files):
    _, output = preview(f"{files} --langs en ha")
    assert output.out == "one two\tɗaya biyu\n" + "same same\tsame same\n" * 2
    assert "skipped 1 missing a side, first at a.en, line 2" in output.err


def test_a_pipe_is_read_whole(preview):
    with piped("one\tɗaya\n") as path:
        assert preview(f"{path} --langs en ha")[1].out == "one\tɗaya\n"


def test_a_sources_settings_are_flags(preview):
    _, output = preview("t.csv --langs en de --encoding cp1252 --columns en=z,de=2")
    assert output.out == "twelve\tzwölf\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.en short.ha --langs en ha", "a.en has 4 lines in en but 1 in ha"),
        ("absent --langs en", "absent cannot be read"),
        ("empty --langs en", "cannot be read"),
        ("a.en a.ha --langs en", "one file or one file for each"),
        ("a.en --langs en en", "different --langs"),
        ("a.en --langs english", "not a language code"),
        ("a.en --langs en --format odt", "--format"),
        ("a.en --langs en --member x", "not a zip or tar"),
        ("t.csv --langs en de --columns en=1", "--columns"),
        ("t.csv --langs en de --columns en=0,de=1", "--columns"),
    ],
)
def test_a_mistake_gives_its_cause_and_no_output(preview, tmp_path, arguments, cause):
    put(tmp_path, "short.ha", "ɗaya\n")
    (tmp_path / "empty").mkdir()
    status, output = preview(arguments)
    assert (status, output.out) == (1, "")
    assert cause in output.err


def test_sides_that_have_slipped_are_shown_as_repaired_with_a_warning(preview, tmp_path):
    lengths = random.Random(0).choices(range(2, 40), k=101)
    put(tmp_path, "b.en", "".join("word " * each + "\n" for each in lengths[:-1]))
    put(tmp_path, "b.ha", "".join("kalma " * each + "\n" for each in lengths[1:]))
    status, output = preview("b.{lang} --langs en ha")
    assert (status, output.out.count("\n")) == (0, 99)
    assert all(x.count("word") == x.count("kalma") for x in output.out.splitlines())
    assert "now pairs b.en, line 2 to 100 with the ha side's 1 to 99" in output.err


def test_head_hides_neither_warnings_nor_what_was_skipped(tmp_path):
    lengths = random.Random(0).choices(range(2, 40), k=3001)  # more than a pipe holds
    put(tmp_path, "b.en", "\n" + "".join("word " * each + "\n" for each in lengths[:-1]))
    put(tmp_path, "b.ha", "ja\n" + "".join("kalma " * each + "\n" for each in lengths[1:]))
    command = f"'{sys.executable}' -m teachback preview b.en b.ha --langs en ha | head -n 3"
    result = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout.count("\n") == 3
    assert "warning: its sides slip" in result.stderr
    assert "no counterpart, first at b.en, line" in result.stderr


PHRASES = [
    ("Good evening", "Barka da yamma"),
    ("Come here", "Zo nan"),
    ("How much?", "Nawa ne?"),
    ("I am hungry", "Ina jin yunwa"),
    ("The house", "Gidan"),
]


def test_short_phrases_with_no_header_are_not_read_the_wrong_way_round(preview, tmp_path):
    put(tmp_path, "p.tsv", "".join(f"{ha}\t{en}\n" for en, ha in PHRASES))
    status, output = preview("p.tsv --langs en ha")
    assert (status, output.out) == (1, "")
    assert "`columns`" in output.err
    assert preview("p.tsv --langs ha en")[1].out.startswith("Barka da yamma\tGood evening\n")
    assert preview("p.tsv --langs en ha --columns en=2,ha=1")[1].out.startswith("Good evening\t")


def test_two_files_of_short_phrases_are_checked_for_swapped_sides(preview, tmp_path):
    for name, side in zip(("one", "two"), zip(*PHRASES, strict=True), strict=True):
        put(tmp_path, name, "\n".join(side))
    assert "wrong way round" in preview("two one --langs en ha")[1].err
    assert "wrong way round" not in preview("one two --langs en ha")[1].err
