"""Plain text, and the formats that must not pass for it."""

import pytest

from support.documents import each_line, left, translated
from teachback.errors import UserError


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_plain_text_keeps_its_lines_and_indentation(tmp_path, ending):
    out, _ = translated(tmp_path / "a.txt", ending.join(["  red dog ", "", "---", "old\tbird"]))
    assert out.read_bytes().decode() == ending.join(["  ja kare ", "", "---", "tsoho\ttsuntsu"])


def test_an_encoding_is_read_from_a_mark_or_asked_for(tmp_path):
    out, _ = translated(tmp_path / "a.txt", "small café".encode("utf-16"))
    assert out.read_bytes() == "ƙarami café".encode("utf-8-sig")
    with pytest.raises(UserError, match=r"line 2 is not .* give its own with --encoding"):
        translated(tmp_path / "a.txt", "dog\nsmall café.".encode("cp1252"))
    out, _ = translated(tmp_path / "a.txt", encoding="cp1252")
    assert out.read_text("utf-8-sig") == "kare\nƙarami café."


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", "%PDF-", r"is a PDF: \.pdf files cannot be translated; save its text as one"),
        ("a.txt", "1\n00:00:01,000 --> 00:00:02,000\nred\n", "is a subtitle file, not plain text"),
        ("a.srt", "red dog\n", "it has no cue"),
        ("a.docx", "red dog", r"is no \.docx"),
        ("a.xlsx", "", r"is no \.xlsx"),
        ("a.csv", '"red\n', r"is no \.csv"),
        ("a.po", "red dog\n", r"is no \.po"),
        ("a.po", 'msgid ""\nmsgstr "Language: zu\\n"\n', "its target language is zu"),
        ("a.xlf", "<xliff", r"is no \.xlf"),
        ("a.xlf", '<xliff version="2.0" srcLang="fr"/>', "its source language is fr"),
    ],
)
def test_what_cannot_be_translated_is_refused_by_name(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        translated(tmp_path / name, content)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("\\id JON\n\\c 1\n\\v 1 red dog\n", "USFM"),
        ("\\p\r\n\\v 12 red dog\r\n", "USFM"),
        ("<!DOCTYPE html>\n<title>red dog</title>\n", "HTML"),
        ('<div class="a">\n  red dog\n</div>\n', "HTML"),
        ('\ufeff{\n  "title": "red dog"\n}\n', "JSON"),
        ('{"en": "red dog"}\n{"en": "old bird"}\n', "JSON"),
        ('[\n  "red dog",\n  "old bird"\n]', "JSON"),
        ('<resources>\n<string name="a">red dog</string>\n', "XML"),
        ('/* a */\n"title" = "red dog";\n', "a program's strings"),
        ("# menu\nmenu.title=red dog\nmenu.help=old bird\n", "a program's strings"),
        ("red dog\n```sh\nrm dog\n```\n", "Markdown"),
        ("\\documentclass{article}\n", "LaTeX"),
        ("Animals\nid;English;ha\n1;red dog;\n", "a table"),
        ('<?xml version="1.0"?>\n<tmx>\n<body>\n', "XML"),
        ("[Script Info]\nTitle: dog\n", "SSA"),
        (b"\x1f\x8b\x08\0", "compressed"),
    ],
)
def test_another_format_named_txt_is_refused_by_name(tmp_path, content, kind):
    with pytest.raises(UserError, match=f"a.txt is .*{kind}.*, not plain text"):
        translated(tmp_path / "a.txt", content)


@pytest.mark.parametrize(
    "line",
    [
        "<p>red dog</p>",
        "{name}: red dog",
        '["red"] dog',
        "[1] red dog",
        "dog = red",
        "Hausa, English",
    ],
)
def test_a_line_that_only_resembles_a_format_is_translated(tmp_path, line):
    assert translated(tmp_path / "a.txt", f"{line}\n{line}\n")[1].translated == 2


def test_a_line_that_the_model_leaves_empty_keeps_its_text_and_is_counted(tmp_path):
    review = each_line(lambda line: "" if "old" in line else line.upper())
    out, tally = translated(tmp_path / "a.txt", "red dog\n\nold bird\n", review=review)
    assert out.read_text() == "RED DOG\n\nold bird\n"
    assert (tally.translated, left(tally)) == (
        1,
        [("line 3", "the model gave no usable translation")],
    )
