"""A glossary and a memory through the command line and Python, with a real model."""

import shutil

import docx
import openpyxl
import pytest

from support.models import EN_HA
from teachback import Translator, UserError
from teachback.cli.main import main
from teachback.translation.approved_text import GLOSSARY, MEMORY, write_pairs

ENGLISH, HAUSA = "red dog sees the fish", "ja kare gani wannan kifi"


@pytest.fixture
def translate(export, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda flags: main(["translate", "--model", str(export), "--to", "ha", *flags.split()])


def rows(path):
    headings, *others = openpyxl.load_workbook(path).active.values
    return [dict(zip(headings, row, strict=True)) for row in others]


def corrected(path, corrections):
    workbook = openpyxl.load_workbook(path)
    for source, translation, *_ in workbook.active.iter_rows():
        translation.value = corrections.get(source.value, translation.value)
    workbook.save(path)


def test_corrections_go_back_into_a_word_document_round_after_round(translate, capsys):
    document = docx.Document()
    paragraph = document.add_paragraph("old bird eats small fish. ")
    paragraph.add_run(f"{ENGLISH}.").bold = True
    document.add_paragraph(ENGLISH)
    document.save("a.docx")
    assert translate("a.docx --output 1.docx --review 1.xlsx") == 0
    draft = docx.Document("1.docx").paragraphs[0].text
    corrected("1.xlsx", {paragraph.text: draft.replace("kare", "babban kwikwiyo")})

    assert translate("a.docx --output 2.docx --review 2.xlsx --memory 1.xlsx") == 0
    assert "Lines approved in the memory: 1." in capsys.readouterr().err
    assert [(row["memory"], row["checked"]) for row in rows("2.xlsx")] == [
        (None, None),
        ("approved", "x"),
    ]
    corrected("2.xlsx", {ENGLISH: "Ya <b>gani</b>"})

    assert translate("a.docx --output 3.docx --memory 2.xlsx") == 0
    first, second = docx.Document("3.docx").paragraphs
    assert first.text == draft.replace("kare", "babban kwikwiyo") != draft
    assert [run.text for run in first.runs if run.bold] == ["ja babban kwikwiyo gani wannan kifi."]
    assert second.text == "Ya <b>gani</b>"


def test_the_sheet_shows_a_near_match_and_a_missed_term(translate, tmp_path):
    (tmp_path / "a.txt").write_text(ENGLISH)
    (tmp_path / "memory.tsv").write_text(f"ha\ten\nYa gan su\t{ENGLISH}es\n")
    (tmp_path / "terms.csv").write_text("English,Hausa\nDog,Bingo\n")
    assert translate("a.txt --review a.xlsx --memory memory.tsv --glossary terms.csv") == 0
    (row,) = rows("a.xlsx")
    assert (row["ha"], row["flags"], row["checked"]) == (HAUSA, "term", None)
    assert [row["memory"], row["similar to"], row["approved as"]] == [
        "95%",
        f"{ENGLISH}es",
        "Ya gan su",
    ]


def test_files_add_to_what_an_export_ships(export, tmp_path):
    folder = shutil.copytree(export, tmp_path / "export")
    write_pairs({EN_HA: [("dog", "a"), ("fish", "b")]}, folder / GLOSSARY)
    write_pairs({EN_HA: [("One.", "c"), ("Two.", "d")]}, folder / MEMORY)
    (terms := tmp_path / "terms.tsv").write_text("en\tha\nfish\tkifaye\n")
    (memory := tmp_path / "memory.tsv").write_text("en\tha\nTwo.\tBiyu.\n")
    translator, lines = (
        Translator(folder, threads=1, glossary=terms),
        ["dog", "fish", "One.", "Two."],
    )
    assert translator.with_memory([memory]).translate(lines, target="ha") == [
        *("a", "kifaye", "c", "Biyu.")
    ]
    assert translator.translate("Two.", target="ha") == "d"
    assert translator.translate("kifaye", target="en") == "fish"
    (folder / "memory/en-ha.json").write_text("[[")
    with pytest.raises(UserError, match="is damaged"):
        Translator(folder)
