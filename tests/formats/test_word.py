"""Word files are read back by python-docx, or run by run."""

import re
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from lxml import etree

from support.documents import W, each_line, flags, left, run, translated, unzipped, word_file
from support.translating import losing_stand_ins
from teachback.config.languages import Direction
from teachback.errors import UserError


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
    out, tally = translated(letter)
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
    assert (sorted(changed), flags(tally)) == (["word/document.xml", "word/header1.xml"], [])


def test_a_sentence_whose_formatting_is_lost_takes_that_of_its_start(letter):
    out, tally = translated(letter, then=losing_stand_ins)
    _, paragraph, linked = docx.Document(out).paragraphs
    assert [run for run in runs(paragraph) if run[0].strip()] == [
        ("Wannan ja kare gani kifi.", None, None),
        ("Tsoho tsuntsu.", None, True),
    ]
    assert linked.hyperlinks[0].text == "ƙarami kifi"
    assert flags(tally) == ["formatting", "put back"]


def texts(out, part="document"):
    root = etree.fromstring(unzipped(out.read_bytes())[f"word/{part}.xml"])
    return [each.text or "" for each in root.iter("{*}t", "{*}delText")]


def shown(tally):
    return [re.sub("[\ufdd0-\ufdd5]", "", each.source) for _, each in tally.lines]


STYLES = (
    f'<w:styles {W}><w:style w:styleId="note"><w:basedOn w:val="secret"/></w:style>'
    '<w:style w:styleId="secret"><w:rPr><w:vanish/></w:rPr></w:style></w:styles>'
)


@pytest.mark.parametrize("then", [str, losing_stand_ins])
@pytest.mark.parametrize("look", ["<w:vanish/>", '<w:rStyle w:val="note"/>'])
def test_hidden_text_stays_hidden_and_hides_nothing(tmp_path, look, then):
    paragraph = run("old ", look) + run("red dog ") + run("small ", look) + run("eats")
    out, tally = translated(tmp_path / "a.docx", word_file(paragraph, styles=STYLES), then)
    assert texts(out) == ["old ", "ja kare ci", "small ", ""]
    assert left(tally) == [("document, paragraph 1", "hidden")] * 2


@pytest.mark.parametrize("then", [str, losing_stand_ins])
def test_struck_out_text_is_translated_by_itself(tmp_path, then):
    paragraph = (
        run("red dog ") + run("old bird ", "<w:strike/>") + run("eats", '<w:strike w:val="0"/>')
    )
    out, _ = translated(tmp_path / "a.docx", word_file(paragraph), then)
    assert texts(out) == ["ja kare ", "tsoho tsuntsu ", "ci"]


def test_tracked_changes_are_read_as_if_accepted(tmp_path):
    deleted = "<w:del><w:r><w:delText>u</w:delText></w:r></w:del>"
    corrected = f"{run('b')}{deleted}<w:ins>{run('i')}</w:ins>{run('rd')}"
    moved = (
        f"<w:moveFrom>{run('fish ')}</w:moveFrom>{run('dog ')}<w:moveTo>{run('fish')}</w:moveTo>"
    )
    out, tally = translated(tmp_path / "a.docx", word_file(corrected, moved))
    assert shown(tally) == ["bird", "dog fish"]
    assert texts(out) == ["tsuntsu", "u", "", "", "fish ", "kare ", "kifi"]
    assert [reason for _, reason in left(tally)] == ["deleted in a tracked change"] * 2


@pytest.mark.parametrize("then", [str, losing_stand_ins])
def test_an_exponent_stays_raised_and_with_its_number(tmp_path, then):
    raised = '<w:vertAlign w:val="superscript"/>'
    paragraph = run("1", raised) + run("dog eats 10") + run("6", raised) + run(" fish")
    out, _ = translated(tmp_path / "a.docx", word_file(paragraph), then)
    assert texts(out) == ["1", "kare ci 10", "6", " kifi"]


def test_no_words_go_into_a_field_that_word_fills_in(tmp_path):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end")
    )
    field = (
        f"{begin}<w:r><w:instrText> MERGEFIELD a</w:instrText></w:r>{separate}{run('fish')}{end}"
    )
    content = word_file(run("red dog ") + field + run(" eats"))
    out, tally = translated(tmp_path / "a.docx", content, losing_stand_ins)
    assert (texts(out), len(tally.left)) == (["ja kare ", "fish", " ci"], 1)


def test_drawings_and_controls_are_translated_or_named(tmp_path):
    drawn = '<a:p xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main">'
    drawn += "<a:r><a:t>dog</a:t></a:r></a:p>"
    controls = (
        '<w:sdt><w:sdtPr><w:listItem w:displayText="fish" w:value="fish"/></w:sdtPr></w:sdt>'
        '<w:r><w:pict><textpath string="bird"/></w:pict>'
        '<w:drawing><docPr descr="red"/></w:drawing></w:r>'
    )
    parts = {"diagrams/data1": drawn, "charts/chart1": "<c><strCache><v>old</v></strCache></c>"}
    out, tally = translated(tmp_path / "a.docx", word_file(controls, **parts))
    body = unzipped(out.read_bytes())["word/document.xml"].decode()
    assert re.findall(r'(?:Text|value|string|descr)="(\w+)', body) == [
        "kifi",
        "fish",
        "tsuntsu",
        "ja",
    ]
    assert texts(out, "diagrams/data1") == ["kare"]
    assert left(tally) == [("charts/chart1", "a chart's data")]


def test_the_direction_of_writing_follows_the_language(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph(style="Heading 1")
    paragraph.alignment = docx.enum.text.WD_ALIGN_PARAGRAPH.CENTER
    paragraph.add_run("dog ").bold = True
    paragraph.add_run("BBC")
    document.add_table(1, 2)
    document.save(tmp_path / "a.docx")
    to_arabic = Direction(("en", "ar"))
    review = each_line(lambda line: line.replace("dog", "كلب"))

    out, _ = translated(tmp_path / "a.docx", review=review, direction=to_arabic)

    arabic = docx.Document(out)
    names = [etree.QName(each).localname for each in arabic.paragraphs[0]._p.pPr]
    assert names == ["pStyle", "bidi", "jc"]
    assert [(x.font.rtl, x.font.cs_bold) for x in arabic.paragraphs[0].runs] == [
        (True, True),
        (False, None),
    ]
    assert arabic.tables[0].table_direction

    review = each_line(lambda line: line.replace("كلب", "dog"))
    back, _ = translated(
        tmp_path / "b.docx", out.read_bytes(), review=review, direction=to_arabic.reverse
    )
    (paragraph,) = docx.Document(back).paragraphs
    assert (paragraph._p.xpath("w:pPr/w:bidi/@w:val"), paragraph.runs[0].font.rtl) == (["0"], False)


def test_a_part_that_does_not_unpack_is_damage(tmp_path):
    content = bytearray(word_file(run("red dog " * 50)))
    content[50:54] = b"\xff" * 4
    with pytest.raises(UserError, match=r"a\.docx is damaged"):
        translated(tmp_path / "a.docx", bytes(content))
