"""Workbooks and CSV are read back by libraries that did not write them."""

import csv
import io
import zipfile
from xml.etree import ElementTree

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from python_calamine import CalamineWorkbook

from support.documents import left, text_cell, translated, unzipped, workbook_file
from teachback.errors import UserError


def test_a_workbook_gets_a_column_in_which_text_stays_text(tmp_path):
    sheet = (workbook := openpyxl.Workbook()).active
    for row in (["id", "English", "total"], [1, "red dog", "=A2+1"], [2, "=old(bird)"], [3, 45]):
        sheet.append(row)
    sheet["B3"].data_type = "s"
    workbook.create_sheet("notes")["A1"] = "the dog"
    workbook.save(path := tmp_path / "a.xlsx")
    with pytest.raises(UserError, match="give --sheet one of Sheet, notes"):
        translated(path, sheet="other")

    out, tally = translated(path)

    assert left(tally) == [("sheet notes", "no header names the column")]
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
    text = 'key;label;Hausa\na;"red;\ndog"\nb;old dog;by a person\nc;=old;\n'
    with pytest.raises(UserError, match=r"give --column .* 'key', 'label', 'Hausa'"):
        translated(tmp_path / "a.csv", text)
    out, _ = translated(tmp_path / "a.csv", column="label")
    assert list(csv.reader(io.StringIO(out.read_text()), delimiter=";"))[1:] == [
        ["a", "red;\ndog", "ja;\nkare"],
        ["b", "old dog", "by a person"],
        ["c", "=old", "'=tsoho"],
    ]


def test_a_column_with_no_heading_goes_by_its_letter(tmp_path):
    out, _ = translated(tmp_path / "a.tsv", '1\t"red" dog\n2\told bird\n', column="B")
    assert out.read_text() == '1\t"red" dog\t"ja" kare\n2\told bird\ttsoho tsuntsu\n'


@pytest.mark.parametrize("column", [None, "English", "B"])
@pytest.mark.parametrize("delimiter", ",;|\t")
def test_the_header_and_delimiter_are_found_below_a_title(tmp_path, delimiter, column):
    text = 'Animals\r\n\r\nid,English,ha\r\n"1",red dog,{}\r\n2,bird,"by a person"\r\n'
    text = text.replace(",", delimiter)
    out, tally = translated(tmp_path / "a.csv", text.format(""), column=column)
    assert out.read_bytes().decode() == text.format("ja kare")
    assert (tally.already_translated, left(tally)) == (1, [("row 1", "title or repeated header")])


def test_a_row_with_a_stray_delimiter_is_left_and_named(tmp_path):
    out, tally = translated(tmp_path / "a.csv", "id,en\n1,dog\n2,red, old bird\n3,\n4,fish")
    assert out.read_text() == "id,en,ha\n1,dog,kare\n2,red, old bird\n3,,\n4,fish,kifi"
    assert left(tally) == [("row 3", "its cells do not match the columns")]


def test_only_the_sheet_of_a_workbook_changes(tmp_path):
    sheet = (workbook := openpyxl.Workbook()).active
    for row in (["Animals"], [], ["en", "ha", "count"], ["dog", None, 2], ["old"], ["fish"]):
        sheet.append(row)
    sheet.merge_cells("A5:B5")
    sheet["A6"].font, sheet["Z1048576"].font = Font(strike=True), Font(bold=True)
    (chart := BarChart()).add_data(Reference(sheet, 3, 4))
    sheet.add_chart(chart)
    workbook.save(path := tmp_path / "a.xlsx")

    out, tally = translated(path)

    before, after = unzipped(path.read_bytes()), unzipped(out.read_bytes())
    assert [name for name in before if before[name] != after[name]] == ["xl/worksheets/sheet1.xml"]
    column = openpyxl.load_workbook(out).active["B3:B6"]
    assert [cell.value for (cell,) in column] == ["ha", "kare", None, None]
    assert left(tally) == [
        ("row 1", "title or repeated header"),
        ("cell A5", "the cell for its translation is merged"),
        ("cell A6", "struck out"),
    ]


def test_formulas_keep_their_results_and_their_text_is_translated(tmp_path):
    rows = {
        1: text_cell("A1", "en") + text_cell("B1", "ha"),
        2: '<c t="str"><f>Z1</f><v>dog</v></c><c/><c><f>2*3</f><v>6</v></c>',
        3: '<c r="A3" t="s"><v>0</v></c>',
        4: '<c r="A4"><f>Z1</f></c><c r="C4"><v>1</v></c>',
        5: text_cell("A5", "fish") + '<c r="B5" t="str"><f>Z2</f><v/></c>',
    }
    rich = "<si><r><t>red_x000D_\n</t></r>"
    rich += "<r><rPr><strike/></rPr><t>old </t></r><r><t>bird</t></r></si>"
    choices = "<extLst><ext>a list of choices</ext></extLst>"
    out, tally = translated(tmp_path / "a.xlsx", workbook_file(rows, choices, rich))
    rows[2] = rows[2].replace("<c/>", text_cell("B2", "kare"))
    rows[3] += text_cell("B3", "ja_x000D_\ntsuntsu")
    sheets = (
        unzipped(x)["xl/worksheet.xml"] for x in (out.read_bytes(), workbook_file(rows, choices))
    )
    assert ElementTree.canonicalize(next(sheets)) == ElementTree.canonicalize(next(sheets))
    assert left(tally) == [
        ("cell A3", "struck out"),
        ("cell A4", "a formula with no stored result"),
        ("cell A5", "the cell for its translation has a formula"),
    ]


def test_a_tsv_file_that_was_saved_with_semicolons_is_read_by_its_header(tmp_path):
    out, _ = translated(tmp_path / "a.tsv", "id;en\n1;red dog\n")
    assert out.read_text() == "id;en;ha\n1;red dog;ja kare\n"
