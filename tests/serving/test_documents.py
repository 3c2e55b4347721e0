"""Each format is read back by a library that did not write it."""

import csv
import io
import zipfile
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import docx
import openpyxl
import pytest
import srt
import webvtt
from babel.messages.pofile import read_po
from docx.oxml import parse_xml
from python_calamine import CalamineWorkbook

from support.events import Listener
from support.models import EN_HA
from support.translating import losing_stand_ins, scripted
from teachback.errors import UserError
from teachback.serving.documents.document import Document
from teachback.serving.documents.formats import format_of

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def translated(path, content=None, then=str, **options):
    """The output's path, and the flags."""
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    review = partial(scripted(then).review, direction=EN_HA)
    document = Document(path, EN_HA, review, Listener(), **options)
    format_of(path, "en")(document, out := path.with_stem("out"))
    return out, [flag for _, each in document.translated for flag in each.flags]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_plain_text_keeps_its_lines_and_indentation(tmp_path, ending):
    out, _ = translated(tmp_path / "a.txt", ending.join(["  red dog ", "", "---", "old\tbird"]))
    assert out.read_bytes().decode() == ending.join(["  ja kare ", "", "---", "tsoho\ttsuntsu"])


def test_an_encoding_is_read_from_a_mark_or_asked_for(tmp_path):
    out, _ = translated(tmp_path / "a.txt", "small café".encode("utf-16"))
    assert out.read_bytes() == "ƙarami café".encode("utf-8-sig")
    with pytest.raises(UserError, match="line 1 is not UTF-8; give its own with --encoding"):
        translated(tmp_path / "a.txt", "small café.".encode("cp1252"))
    out, _ = translated(tmp_path / "a.txt", encoding="cp1252")
    assert out.read_text("utf-8-sig") == "ƙarami café."


def test_srt_keeps_its_numbers_and_times(tmp_path):
    text = (
        "7\r\n00:00:01,000 --> 00:00:02,500 X1:40 X2:600\r\n"
        "<i>the old bird\r\nsees the dog</i>\r\n\r\n"
        "9\r\n00:00:03,000 --> 00:00:04,000\r\n- red dog\r\n- old fish\r\n\r\n"
        "8\r\n01:00:03,000 --> 01:00:04,000\r\n{\\an8}1984\r\n"
    )
    out, _ = translated(tmp_path / "a.srt", text)
    before, after = list(srt.parse(text)), list(srt.parse(out.read_bytes().decode()))
    assert [(x.index, x.start, x.end, x.proprietary) for x in after] == [
        (x.index, x.start, x.end, x.proprietary) for x in before
    ]
    assert [each.content for each in after] == [
        "<i>wannan tsoho tsuntsu\ngani wannan kare</i>",
        "- ja kare\n- tsoho kifi",
        "{\\an8}1984",
    ]


def test_webvtt_keeps_its_ids_settings_styles_and_notes(tmp_path):
    head = "WEBVTT - the dog\n\nSTYLE\n::cue { color: red }\n\nNOTE the old fish\n\n"
    timing = "the dog\n00:01.000 --> 00:02.000 align:start line:0\n"
    out, _ = translated(tmp_path / "a.vtt", f"{head}{timing}<v Old Bird>red dog\n")
    assert out.read_text() == f"{head}{timing}<v Old Bird>ja kare\n"
    (cue,) = webvtt.read(out)
    assert (cue.identifier, cue.end, cue.voice) == ("the dog", "00:00:02.000", "Old Bird")
    assert cue.text == "ja kare"


PO = r"""msgid ""
msgstr ""
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#. a remark
#: main.c:12
#, c-format
msgctxt "menu"
msgid "red %s dog\n"
"  old \"bird\"\n"
msgstr ""

msgid "%d small fish"
msgid_plural "%d red fish"
msgstr[0] ""
msgstr[1] ""

msgid "old dog"
msgstr "by a person"
"""


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_po_keeps_its_ids_and_what_people_translated(tmp_path, mark):
    out, _ = translated(tmp_path / "a.pot", mark + PO)
    catalogue = read_po(io.BytesIO(out.read_bytes()), abort_invalid=True)
    _, first, plural, kept = catalogue
    assert (first.id, first.context) == ('red %s dog\n  old "bird"\n', "menu")
    assert first.string == 'ja %s kare\n  tsoho "tsuntsu"\n'
    assert (first.locations, first.auto_comments) == ([("main.c", 12)], ["a remark"])
    assert {"c-format", "fuzzy"} <= first.flags
    assert plural.string == ("%d ƙarami kifi", "%d ja kifi")
    assert (kept.string, kept.fuzzy) == ("by a person", False)
    assert (str(catalogue.locale), catalogue.num_plurals) == ("ha", 2)


XLIFF_1 = """<?xml version="1.0"?>
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file original="a" source-language="en-US" datatype="plaintext"><body>
<trans-unit id="a"><source>the <g id="1">red</g> dog <x id="2"/> sees <ph id="3">the &lt;br></ph> &lt;b>fish</source><note>old</note></trans-unit>
<trans-unit id="b"><source>old dog</source><target>by a person</target></trans-unit>
<group translate="no"><trans-unit id="c"><source>old dog</source></trans-unit></group>
<trans-unit id="d"><source>red dog old bird</source><seg-source><mrk mtype="seg" mid="1">red dog</mrk> <mrk mtype="seg" mid="2">old bird</mrk></seg-source><target state="new">red</target></trans-unit>
</body></file></xliff>"""  # noqa: E501
XLIFF_2 = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en">
<file id="f"><unit id="a"><segment id="s"><source>the <pc id="1">red</pc> dog <ph id="2"/></source>
</segment><ignorable><source> </source></ignorable></unit></file></xliff>"""


def inner_xml(element):
    children = (ElementTree.tostring(each, "unicode") for each in element)
    return (element.text or "") + "".join(children)


def read_xml(path):
    root = ElementTree.parse(path).getroot()
    for element in root.iter():
        element.tag = element.tag.partition("}")[2]
    return root


@pytest.mark.parametrize("then", [str, losing_stand_ins])
def test_xliff_1_keeps_its_units_and_inline_elements(tmp_path, then):
    out, flags = translated(tmp_path / "a.xlf", XLIFF_1, then)
    units = {each.get("id"): each for each in read_xml(out).iter("trans-unit")}
    assert [each.tag for each in units["a"]] == ["source", "target", "note"]
    assert inner_xml(units["a"][1]) == (
        'wannan <g id="1">ja</g> kare <x id="2" /> gani '
        '<ph id="3">the &lt;br&gt;</ph> &lt;b&gt;kifi'
    )
    assert units["a"][1].get("state") == "needs-review-translation"
    assert (units["b"][1].text, len(units["c"])) == ("by a person", 1)
    assert [(x.get("mid"), x.text) for x in units["d"][2]] == [
        ("1", "ja kare"),
        ("2", "tsoho tsuntsu"),
    ]
    assert read_xml(out)[0].get("target-language") == "ha"
    assert flags == ([] if then is str else ["put back"])


def test_xliff_2_does_too(tmp_path):
    root = read_xml(translated(tmp_path / "a.xliff", XLIFF_2)[0])
    (segment,) = root.iter("segment")
    assert (root.get("trgLang"), segment.get("id")) == ("ha", "s")
    assert inner_xml(segment[1]) == 'wannan <pc id="1">ja</pc> kare <ph id="2" />'


@pytest.fixture
def letter(tmp_path):
    document = docx.Document()
    document.add_heading("old bird")
    paragraph = document.add_paragraph("The r")
    paragraph.add_run("ed ")  # as after an edit
    paragraph.add_run("dog").bold = True
    paragraph.add_run(" sees fish. ")
    paragraph.add_run("Old bird.").italic = True
    linked = document.add_paragraph("red\tthe ")
    for xml in (
        f'<w:hyperlink {W} w:anchor="top"><w:r><w:t>small fish</w:t></w:r></w:hyperlink>',
        f'<w:r {W}><w:t xml:space="preserve"> eats </w:t></w:r>',
        f'<w:fldSimple {W} w:instr="PAGE"><w:r><w:t>3</w:t></w:r></w:fldSimple>',
    ):
        linked._p.append(parse_xml(xml))
    document.add_table(1, 2).cell(0, 1).text = "small dog"
    document.sections[0].header.paragraphs[0].text = "red fish"
    document.save(tmp_path / "a.docx")
    return tmp_path / "a.docx"


def runs(paragraph):
    return [(run.text, run.bold, run.italic) for run in paragraph.runs if run.text]


def test_docx_keeps_its_styles_tables_headers_and_links(letter):
    out, flags = translated(letter)
    document = docx.Document(out)
    heading, paragraph, linked = document.paragraphs
    assert (heading.text, heading.style.name) == ("tsoho tsuntsu", "Heading 1")
    assert runs(paragraph) == [
        ("Wannan ja ", None, None),
        ("kare", True, None),
        (" gani kifi. ", None, None),
        ("Tsoho tsuntsu.", None, True),
    ]
    assert linked.text == "ja\twannan ƙarami kifi ci "
    assert [(each.text, each.fragment) for each in linked.hyperlinks] == [("ƙarami kifi", "top")]
    assert linked._p.xpath("w:fldSimple//w:t/text()") == ["3"]
    assert [cell.text for cell in document.tables[0].rows[0].cells] == ["", "ƙarami kare"]
    assert document.sections[0].header.paragraphs[0].text == "ja kifi"
    before, after = zipfile.ZipFile(letter), zipfile.ZipFile(out)
    changed = [name for name in before.namelist() if before.read(name) != after.read(name)]
    assert (sorted(changed), flags) == (["word/document.xml", "word/header1.xml"], [])


def test_a_sentence_whose_formatting_is_lost_takes_that_of_its_start(letter):
    out, flags = translated(letter, then=losing_stand_ins)
    _, paragraph, linked = docx.Document(out).paragraphs
    assert [run for run in runs(paragraph) if run[0].strip()] == [
        ("Wannan ja kare gani kifi.", None, None),
        ("Tsoho tsuntsu.", None, True),
    ]
    assert linked.hyperlinks[0].text == "ƙarami kifi"
    assert flags == ["formatting", "put back"]


def test_a_workbook_gets_a_column_in_which_text_stays_text(tmp_path):
    sheet = (workbook := openpyxl.Workbook()).active
    for row in (["id", "English", "total"], [1, "red dog", "=A2+1"], [2, "=old(bird)"], [3, 45]):
        sheet.append(row)
    sheet["B3"].data_type = "s"
    workbook.create_sheet("notes")["A1"] = "the dog"
    workbook.save(path := tmp_path / "a.xlsx")
    with pytest.raises(UserError, match="give --sheet one of Sheet, notes"):
        translated(path)

    out, _ = translated(path, sheet="Sheet")

    read = CalamineWorkbook.from_path(out)
    assert [[row[0], row[1], row[3]] for row in read.get_sheet_by_index(0).to_python()] == [
        ["id", "English", "ha"],
        [1, "red dog", "ja kare"],
        [2, "=old(bird)", "=tsoho(tsuntsu)"],
        [3, 45, ""],
    ]
    assert read.get_sheet_by_name("notes").to_python() == [["the dog"]]
    assert zipfile.ZipFile(out).read("xl/worksheets/sheet1.xml").count(b"<f>") == 1


def test_a_csv_files_empty_translations_are_filled(tmp_path):
    text = 'key;text;Hausa\na;"red;\ndog"\nb;old dog;by a person\nc;=old;\n'
    with pytest.raises(UserError, match=r"give --column .* 'key', 'text', 'Hausa'"):
        translated(tmp_path / "a.csv", text)
    out, _ = translated(tmp_path / "a.csv", column="text")
    assert list(csv.reader(io.StringIO(out.read_text()), delimiter=";"))[1:] == [
        ["a", "red;\ndog", "ja;\nkare"],
        ["b", "old dog", "by a person"],
        ["c", "=old", "'=tsoho"],
    ]


def test_a_column_with_no_heading_goes_by_its_letter(tmp_path):
    out, _ = translated(tmp_path / "a.tsv", '1\t"red" dog\n2\told bird\n', column="B")
    assert out.read_text() == '1\t"red" dog\t"ja" kare\n2\told bird\ttsoho tsuntsu\n'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", "%PDF-", r"\.pdf files cannot be translated; save it as one of \.txt"),
        ("a.txt", "1\n00:00:01,000 --> 00:00:02,000\nred\n", "is a subtitle file, not plain text"),
        ("a.srt", "red dog\n", "it has no cue"),
        ("a.docx", "red dog", r"cannot be read as \.docx"),
        ("a.xlsx", "", r"cannot be read as \.xlsx"),
        ("a.csv", '"red\n', r"cannot be read as \.csv"),
        ("a.po", "red dog\n", r"cannot be read as \.po"),
        ("a.po", 'msgid ""\nmsgstr "Language: zu\\n"\n', "its target language is zu"),
        ("a.xlf", "<xliff", r"cannot be read as \.xlf"),
        ("a.xlf", XLIFF_2.replace('"en"', '"fr"'), "its source language is fr"),
    ],
)
def test_what_cannot_be_translated_is_refused_by_name(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        translated(Path(tmp_path, name), content)
