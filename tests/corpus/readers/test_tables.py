import csv
import io

import openpyxl
import pytest

from support.reading import ROWS, put, read
from teachback.corpus.readers.segments import HEADING
from teachback.errors import UserError

HEADER = ("en", "ha")


def delimited(rows, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **options).writerows(rows)
    return text.getvalue()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.fixture(params=["csv,", "csv;", "csv|", "tsv\t", "xlsx"])
def table(request, tmp_path):
    def write(rows):
        if request.param == "xlsx":
            return workbook(tmp_path / "t.xlsx", text=rows)
        return put(tmp_path, f"t.{request.param[:3]}", delimited(rows, request.param[3]))

    return write


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [HEADER, *ROWS],
        [("Our sentences",), (), HEADER, *ROWS],
        [("Exported", "2024"), HEADER, *ROWS],
        [HEADER, ROWS[0], (), ("", ""), *ROWS[1:], (), ()],
        [HEADER, ROWS[0], HEADER, *ROWS[1:]],
        [("id", "ha", "notes", "en"), *((n, ha, "ok", en) for n, (en, ha) in enumerate(ROWS))],
        [("en", "ha", "notes"), *ROWS],
        [("", *HEADER), *(("", *row) for row in ROWS)],
        [HEADER, *((*row, "") for row in ROWS)],
        [HEADER, ("Good\nmorning", "Ina\r\nkwana"), *ROWS[1:]],
        [("source", "target"), *ROWS],
        [("src_lang", "tgt_lang", "src", "tgt"), *(("ha", "en", ha, en) for en, ha in ROWS)],
    ],
)
def test_an_untidy_table_gives_the_segments_of_a_clean_one(table, rows):
    assert read(table(rows)).rows == ROWS


@pytest.mark.parametrize(
    "header",
    [
        ("HA", "EN"),
        ("ha-NG", "en-US"),
        ("hau", "eng"),
        ("hau_Latn", "eng_Latn"),
        (" Hausa ", "English"),
        ("text_ha", "text_en"),
        ("Target (Hausa)", "English (UK)"),
    ],
)
def test_headers_are_matched_to_languages_in_any_order(tmp_path, header):
    path = put(tmp_path, "t.csv", delimited([header, *(row[::-1] for row in ROWS)]))
    assert read(path).rows == ROWS


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        (("en-US", "en-GB", "ha"), {"en": "EN-GB", "ha": "ha"}),
        (("score", "left", "right"), {"en": "left", "ha": 3}),
        (("fr", "en", "sw"), {"en": "en", "ha": "sw"}),
    ],
)
def test_unclear_columns_are_listed_with_the_setting_that_picks_them(table, header, columns):
    path = table([header, *((row[0].upper(), *row) for row in ROWS)])
    with pytest.raises(UserError, match=rf"1: '{header[0]}'; 2: '{header[1]}'.*`columns`"):
        read(path)
    assert read(path, columns=columns).rows == ROWS


def test_a_header_for_another_pair_is_not_read_as_text(table):
    with pytest.raises(UserError, match="no heading with text under it names en and ha"):
        read(table([("English", "French"), *ROWS]))


@pytest.mark.parametrize("columns", [{"en": 1, "ha": 9}, {"en": "en", "ha": "absent"}])
def test_columns_that_do_not_exist_are_refused(table, columns):
    with pytest.raises(UserError, match="Its columns are 1: 'en'; 2: 'ha'"):
        read(table([HEADER, *ROWS]), columns=columns)


def test_with_no_header_the_files_name_gives_the_order(tmp_path):
    result = read(put(tmp_path, "news.ha-en.tsv", "ɗaya\tone\n"))
    assert result.rows == [("one", "ɗaya")]
    assert "en from column 2" in result.notes[0]


def test_text_that_happens_to_name_a_language_is_text(tmp_path):
    path = put(tmp_path, "t.tsv", "Hi\tनमस्ते\nEnglish\tअंग्रेज़ी\n")
    assert len(read(path, languages=["en", "hi"]).rows) == 2


def test_one_language_comes_from_its_column_or_the_text_column(table):
    for heading in ("Hausa", "text"):
        path = table([("id", heading), *((number, ha) for number, (_, ha) in enumerate(ROWS))])
        assert read(path, languages=["ha"]).rows == [row[1:] for row in ROWS]


@pytest.mark.parametrize(
    "rows",
    [
        [('"Never closed', "a"), ("next", "b"), ("last", "c")],
        [('"Opens here', "a"), ("goes on", "b"), ('closes here"', "c")],
        [("a", '"Opens here'), ("b", 'closes here"')],
        [("a", "b"), ('"Opens here', 'closes here"')],
        [("plain", "a"), ('"A whole quotation."', '"b"'), ("plain too", "c")],
        [("plain", "a"), ('"Well, well."', "b"), ("yes, indeed", "c")],
        [('"One." "Two."', "a"), ('5" wide', "b")],
    ],
)
def test_in_a_crawled_tsv_quotes_are_text(tmp_path, rows):
    assert read(put(tmp_path, "t.tsv", "".join(f"{a}\t{b}\n" for a, b in rows))).rows == rows


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_tsv_that_a_spreadsheet_quoted_is_unquoted(tmp_path, quoting):
    text = delimited([HEADER, *ROWS, ("a\ttab", '"')], "\t", quoting=quoting)
    assert read(put(tmp_path, "t.txt", text.encode("utf-16"))).rows == [*ROWS, ("a tab", '"')]


@pytest.mark.parametrize("header", ["", "en\tha\n"])
@pytest.mark.parametrize("stray", ["t\two\tbiyu", "two\t\tbiyu", "t\two\t"])
def test_a_row_with_a_stray_tab_is_dropped_with_its_line_number(tmp_path, header, stray):
    result = read(put(tmp_path, "t.tsv", f"{header}one\tɗaya\n{stray}\nthree\tuku\n"))
    assert result.rows == [("one", "ɗaya"), ("three", "uku")]
    assert result.faults == [("malformed", 2 + bool(header))]


def test_a_csv_quote_that_never_closes_is_refused_and_swallows_nothing(tmp_path):
    path = put(tmp_path, "t.csv", 'en,ha\none,ɗaya\n"two,biyu\nthree,uku\n')
    with pytest.raises(UserError, match=r"t\.csv, line 3: a quote.*`quoting`"):
        read(path)
    assert len(read(path, quoting=False).rows) == 3


def test_excels_separator_line_is_obeyed(tmp_path):
    assert read(put(tmp_path, "t.csv", "sep=;\na, b;c\n")).rows == [("a, b", "c")]


def test_empty_rows_keep_two_tables_aligned(tmp_path):
    english = put(tmp_path, "en.csv", "text\none\n\nthree\nfour\n")
    hausa = put(tmp_path, "ha.csv", "text\nɗaya\nbiyu\n\nhuɗu\n")
    assert read(english, hausa).rows == [("one", "ɗaya"), ("four", "huɗu")]


def test_a_workbook_gives_every_sheet_whose_header_fits_or_the_one_named(tmp_path):
    path = workbook(
        tmp_path / "t.xlsx",
        about=[("Made in 2024",)],
        first=[HEADER, ROWS[0]],
        second=[HEADER[::-1], ROWS[1][::-1], (12, 12), ("#N/A", "error")],
    )
    result = read(path)
    assert result.rows == [*ROWS[:2], ("12", "12")]
    assert "sheet about" in result.notes[0]
    assert read(path, sheet="first").rows == ROWS[:1]
    with pytest.raises(UserError, match=r"no sheet third; it has .*about, first, second"):
        read(path, sheet="third")


def test_a_workbook_that_is_cut_short_is_refused(tmp_path):
    content = workbook(tmp_path / "whole.xlsx", text=ROWS).read_bytes()
    with pytest.raises(UserError, match=r"t\.xlsx is cut short"):
        read(put(tmp_path, "t.xlsx", content[:-200]))


SENTENCES = [
    ("The rain began before noon.", "Hujan turun sebelum tengah hari."),
    ("She sells fish at the harbour.", "Dia menjual ikan di pelabuhan."),
    ("Our well has run dry again.", "Sumur kami kering lagi."),
    ("They are mending the old bridge.", "Mereka memperbaiki jembatan tua."),
]


@pytest.mark.parametrize(
    "ids", ["1 2 3 4", "1.5 2.5 -3 4%", "a1 a2 b1 b2", "web web book web", "http://a.b/c " * 4]
)
def test_a_heading_is_not_believed_against_its_content(table, ids):
    rows = [(n, *row) for n, row in zip(ids.split(), SENTENCES, strict=True)]
    both, indonesian = ["en", "id"], [row[1:] for row in SENTENCES]
    assert read(table([("id", "x", "text"), *rows]), languages=["id"]).rows == indonesian
    assert read(table([("id", "en", "Indonesian"), *rows]), languages=both).rows == SENTENCES
    for header in [("id", "en", "translation"), ("source", "sentence", "translation")]:
        with pytest.raises(UserError, match=f"Its columns are 1: '{header[0]}'"):
            read(table([header, *rows]), languages=both)


def test_a_glossary_with_repeated_words_and_long_notes_is_read(table):
    rows = [("run", "gudu"), ("run", "tsere"), ("go", "tafi")]
    assert read(table([(*HEADER, "note"), *((*x, SENTENCES[0][0]) for x in rows)])).rows == rows
    assert read(table([HEADER, *rows[:2] * 2])).rows == rows[:2] * 2


@pytest.mark.parametrize("name", ["t.tsv", "sentences.txt"])
@pytest.mark.parametrize("before", [(), ("ind",)])
def test_ids_and_codes_never_enter_one_languages_text(tmp_path, name, before):
    rows = [(number, *before, text) for number, (_, text) in enumerate(SENTENCES)]
    path = put(tmp_path, name, delimited(rows, "\t"))
    with pytest.raises(UserError, match="Its columns are 1: '0'"):
        read(path, languages=["id"])
    found = read(path, languages=["id"], columns={"id": len(rows[0])})
    assert found.rows == [row[1:] for row in SENTENCES]


def test_a_header_that_names_one_language_is_not_read_by_position(table):
    path = table([("Our tongue", "English"), *(row[::-1] for row in SENTENCES)])
    with pytest.raises(UserError, match="1: 'Our tongue'; 2: 'English'"):
        read(path, languages=["en", "qaa"])
    assert read(path, languages=["en", "qaa"], columns={"en": 2, "qaa": 1}).rows == SENTENCES


def test_the_variety_in_a_heading_counts(table):
    path = table([("English", "Serbian (Latin)", "Serbian (Cyrillic)"), ("water", "voda", "вода")])
    assert read(path, languages=["en", "sr_Cyrl"]).rows == [("water", "вода")]
    assert read(path, languages=["sr_Latn", "sr_Cyrl"]).rows == [("voda", "вода")]
    with pytest.raises(UserError, match="more than one column fits"):
        read(path, languages=["en", "sr"])


def test_one_column_is_never_both_languages(table):
    with pytest.raises(UserError, match="gives both languages the same"):
        read(table([HEADER, *ROWS]), columns={"en": 1, "ha": 1})


@pytest.mark.parametrize(
    "above", [SENTENCES[:1], SENTENCES * 20, [HEADER[::-1], *SENTENCES * 100]], ids=len
)
def test_a_header_below_rows_of_data_is_refused_at_its_line(table, above):
    with pytest.raises(UserError, match=f" {len(above) + 1} is a header"):
        read(table([*above, HEADER, *ROWS]))


def test_every_row_but_the_header_is_counted(table):
    result = read(table([("Our sentences",), ("Exported", "2024"), HEADER, ROWS[0], HEADER]))
    assert (result.rows, result.faults) == (ROWS[:1], [(HEADING, 1), (HEADING, 2), (HEADING, 5)])


def test_a_title_on_one_side_shifts_nothing(tmp_path):
    english = put(tmp_path, "en.csv", "Survey\nid,text\n1,one\n2,two\n")
    result = read(english, put(tmp_path, "ha.csv", "id,text\n1,ɗaya\n2,biyu\n"))
    assert (result.rows, result.faults) == ([("one", "ɗaya"), ("two", "biyu")], [(HEADING, 1)])


@pytest.mark.parametrize("marker", ["__NULL__", "Sai _ _ NULL _ _", "\\N", " #N/A", "<NA>"])
def test_a_marker_for_a_missing_cell_is_no_translation(table, marker):
    result = read(table([HEADER, *((en, marker) for en, _ in SENTENCES), *ROWS]))
    assert (result.rows, result.faults) == (ROWS, [("missing a side", n) for n in (2, 3, 4, 5)])


def test_a_workbook_that_overstates_a_parts_size_is_refused_before_it_is_read(tmp_path):
    content = bytearray(workbook(tmp_path / "whole.xlsx", text=ROWS).read_bytes())
    size = content.rindex(b"PK\x01\x02") + 20  # in the last entry of the zip's directory
    content[size : size + 4] = b"\xff\xff\xff\x7f"
    with pytest.raises(UserError, match="a part is larger than the file"):
        read(put(tmp_path, "t.xlsx", bytes(content)))
