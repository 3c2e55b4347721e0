"""`teachback translate --model`, on files and on standard input."""

import io
import re

import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from teachback import Translator
from teachback.cli.main import main
from teachback.files import creating

CUE = "1\n00:00:01,000 --> 00:00:02,000\n{}\n"
ENGLISH, HAUSA = "red dog sees the fish", "ja kare gani wannan kifi"


@pytest.fixture
def translate(export, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(arguments="", text=b"", status=0):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text))))
        command = ["translate", "--model", str(export), "--to", "ha", *arguments.split()]
        assert main(command) == status
        return capsys.readouterr()

    return run


@pytest.mark.parametrize(("ending", "encoding"), [("\r", "utf-8"), ("\r\n", "utf-16")])
def test_standard_input_is_read_as_files_are(translate, ending, encoding):
    text = f"{ENGLISH}{ending}{ending}help@example.org{ending}".encode(encoding)
    assert translate(text=text) == (f"{HAUSA}\n\nhelp@example.org\n", "")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (CUE.encode(), "a subtitle file"),
        (b"PK\x03\x04\xff", "a Word or Excel"),
        (b'{"a": "dog"}', "JSON"),
    ],
)
def test_a_document_on_standard_input_is_refused(translate, text, kind):
    output = translate(text=text, status=1)
    assert (output.out, f"standard input is {kind}" in output.err) == ("", True)


def test_files_are_written_beside_their_inputs_or_into_a_folder(translate, tmp_path):
    (tmp_path / "talk.en.srt").write_text(CUE.format(ENGLISH))
    (tmp_path / "news.en").write_text(ENGLISH)
    translate("talk.en.srt news.en")
    translate("talk.en.srt news.en --output hausa")
    for folder in (tmp_path, tmp_path / "hausa"):
        assert (folder / "talk.ha.srt").read_text() == CUE.format(HAUSA)
        assert (folder / "news.ha").read_text() == HAUSA


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.txt --output a.txt", "a.txt is an input"),
        ("a.txt --output link.txt", "link.txt is an input"),
        ("a.txt --review old.xlsx", "old.xlsx already exists"),
        ("a.txt a.txt", "2 files would be written"),
        ("a.txt old.xlsx --output a.txt", "give --output a folder"),
        ("a.txt absent.txt", "absent.txt is not a file"),
        ("a.txt --review sheet.csv", "name it sheet.xlsx"),
        ("old.xlsx", "is no .xlsx file"),
    ],
)
def test_nothing_is_overwritten_or_left_behind(translate, tmp_path, arguments, message):
    for name in ("a.txt", "old.xlsx"):
        (tmp_path / name).write_text(ENGLISH)
    (tmp_path / "link.txt").symlink_to("a.txt")
    assert message in translate(arguments, status=1).err
    assert [each.read_text() for each in tmp_path.iterdir()] == [ENGLISH] * 3


def test_the_review_sheet_lists_each_line_and_is_a_training_source(
    translate, export, tmp_path, capsys
):
    lines = [ENGLISH, "=old bird {name} eats fish", "102", "dered hsif god", ENGLISH]
    output = translate("--review sheet.xlsx", "\n".join(lines).encode())

    header, *rows = (
        CalamineWorkbook.from_path(tmp_path / "sheet.xlsx").get_sheet_by_index(0).to_python()
    )
    found = {each.source: each for each in Translator(export).review(lines, target="ha")}
    assert header == ["en", "ha", "confidence", "flags", "place", "teachback wrote", "checked"]
    assert sorted(rows, key=lambda row: (not row[3], row[2])) == rows
    assert {row[0]: row[1:5] for row in rows} == {
        each.source: [each.text, round(each.confidence, 3), ", ".join(each.flags), f"line {n}"]
        for n, each in ((n, found[lines[n - 1]]) for n in (1, 2, 4))
    }
    assert re.search("Lines flagged: .*put back 1", output.err)

    workbook = openpyxl.load_workbook(tmp_path / "sheet.xlsx")
    workbook.active["B2"], workbook.active["G3"] = "an gyara", "x"
    workbook.save(tmp_path / "sheet.xlsx")
    assert main(["preview", "sheet.xlsx", "--langs", "en", "ha"]) == 0
    used = [f"{rows[0][0]}\tan gyara", "\t".join(rows[1][:2])]
    assert capsys.readouterr().out.splitlines() == used


def test_the_summary_counts_every_passage_and_names_those_left(translate, tmp_path):
    (tmp_path / "a.csv").write_text(f"Animals\nen,ha\n{ENGLISH},\nold bird,tsuntsu\n")
    output = translate("a.csv")
    assert output.out == "Wrote a.ha.csv. Passages translated: 1; already translated: 1; left: 1.\n"
    assert "warning: left 1 untranslated (title or repeated header): row 1" in output.err


def test_a_line_of_standard_input_that_is_left_is_named(translate):
    output = translate(text=f"{ENGLISH}\nпривет\n".encode())
    assert re.search("warning: left 1 untranslated .*: line 2", output.err)


def test_standard_input_in_another_encoding_is_refused_with_its_line(translate):
    output = translate(text=b"dog\ncaf\xe9 dog\n", status=1)
    assert re.search("standard input, line 2 .* --encoding", output.err)


@pytest.mark.parametrize(
    "arguments", ["a.txt --output b.xlsx", "--output b.xlsx", "--review b.xlsx"]
)
def test_an_output_that_another_job_is_writing_is_refused(translate, tmp_path, arguments):
    (tmp_path / "a.txt").write_text(ENGLISH)
    with creating(tmp_path / "b.xlsx") as partial:
        partial.write_text("the first job's")
        assert "another job is writing" in translate(arguments, b"dog", status=1).err
    assert (tmp_path / "b.xlsx").read_text() == "the first job's"
