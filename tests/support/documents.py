"""Translates documents with a stand-in for the model, and writes the smallest Office files."""

import io
import zipfile
from functools import partial

from support.events import Listener
from support.models import EN_HA
from support.translating import scripted
from teachback.formats.original import Original
from teachback.formats.suffixes import reader_of
from teachback.serving.passages import translate_contents
from teachback.translation.text.translator import Alternative, Translation

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
SPREADSHEET = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def translated(path, content=None, then=str, review=None, direction=EN_HA, **options):
    """The output's path, and the tally."""
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    original = Original(path, direction, **options)
    contents = reader_of(original)(original)
    review = review or partial(scripted(then).review, direction=EN_HA)
    tally = translate_contents(contents, review, Listener())
    (out := path.with_stem("out")).write_bytes(contents.saved())
    return out, tally


def each_line(change):
    """Reviews with no model, and none of what surrounds one."""

    def review(lines):
        texts = zip(lines, map(change, lines), strict=True)
        return [Translation(line, x, 1.0, (), (Alternative(x, 1.0),)) for line, x in texts]

    return review


def flags(tally):
    return [flag for _, each in tally.lines for flag in each.flags]


def left(tally):
    return [(each.place, each.reason) for each in tally.left]


def zipped(parts):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(zipfile.ZipInfo(name), part, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def word_file(*paragraphs, **parts):
    body = "".join(f"<w:p>{each}</w:p>" for each in paragraphs)
    others = {f"word/{name}.xml": part for name, part in parts.items()}
    return zipped({"word/document.xml": f"<w:document {W}>{body}</w:document>", **others})


def text_cell(reference, text):
    string = f'<is><t xml:space="preserve">{text}</t></is>'
    return f'<c r="{reference}" t="inlineStr">{string}</c>'


def workbook_file(rows, after="", strings=""):
    """`rows` has the XML of each row's cells, by its number."""
    data = "".join(f'<row r="{number}">{cells}</row>' for number, cells in rows.items())
    links = "".join(
        f'<Relationship Id="{kind}" Type="{LINKS}/{kind}" Target="{kind}.xml"/>'
        for kind in ("worksheet", "sharedStrings")
    )
    sheets = '<sheets><sheet name="a" sheetId="1" r:id="worksheet"/></sheets>'
    sheet = f"<worksheet {SPREADSHEET}><sheetData>{data}</sheetData>{after}</worksheet>"
    return zipped(
        {
            "xl/workbook.xml": f'<workbook {SPREADSHEET} xmlns:r="{LINKS}">{sheets}</workbook>',
            "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
            "xl/worksheet.xml": sheet,
            "xl/sharedStrings.xml": f"<sst {SPREADSHEET}>{strings}</sst>",
        }
    )
