"""However a file is damaged, it is read or refused with a message."""

import io
import zipfile

import pytest

from support.mutation import mutations
from support.reading import ROWS, put, read
from support.writing import OTHERS, PACKINGS, TABLES
from teachback.corpus.normalisation import for_training
from teachback.errors import UserError

FRAGMENTS = [
    *(bytes([each]) for each in b"\0\t\n\r\x0b\"'<>&,;\\{}[]#\x7f\xff"),
    *(b"\xff\xfe", b"\xef\xbb\xbf", b"\xff\xff\xff\x7f", b"\xed\xa0\x80", b"\\ud800", b"9" * 5000),
    *(
        b"&#0;",
        b"&#x110000;",
        b"<![CDATA[",
        b"<seg>",
        b"<range>",
        b"en",
        b"Hausa",
        b"msgstr[",
        b"#~",
    ),
]
SGM = '<refset><doc docid="a">\n<seg id="1">ɗaya &amp;</seg>\n<seg id=2>biyu</seg></doc></refset>'
FILES = {
    **{name: write([("Title",), ("en", "ha"), *ROWS]) for name, write in TABLES.items()},
    **{name: write(ROWS) for name, write in OTHERS.items()},
    "t.sgm": SGM,
    "t.txt": "ɗaya\r\nbiyu\r\n".encode("utf-16"),
}
FILES = {name: x.encode() if isinstance(x, str) else x for name, x in FILES.items()}
FILES |= {f"commas.csv{x}": pack("t.csv", FILES["commas.csv"]) for x, pack in PACKINGS.items()}


@pytest.mark.parametrize("name", FILES)
def test_mutated_bytes_never_give_a_traceback(tmp_path, name):
    languages = ["ha"] if name.endswith((".sgm", ".txt")) else ["en", "ha"]
    assert read(put(tmp_path, name, FILES[name]), languages=languages).rows
    for seed, content in mutations(FILES[name], 60, FRAGMENTS):
        encoding = "utf-8" if seed % 4 == 3 else None
        try:
            result = read(put(tmp_path, name, content), languages=languages, encoding=encoding)
        except UserError as error:
            assert name in str(error), seed  # noqa: PT017
        else:
            assert {len(row) for row in result.rows} == {len(languages)}, seed
            assert all("\n" not in for_training(x) for row in result.rows for x in row), seed


def with_mutated_part(part, count):
    """A zip's checksums would catch a change to the workbook's own bytes."""
    whole = zipfile.ZipFile(io.BytesIO(FILES["book.xlsx"]))
    for seed, content in mutations(whole.read(part), count, FRAGMENTS):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name in whole.namelist():
                archive.writestr(name, content if name == part else whole.read(name))
        yield seed, packed.getvalue()


@pytest.mark.parametrize("part", ["worksheets/sheet1.xml", "workbook.xml", "styles.xml"])
def test_a_workbook_with_a_mutated_part_never_gives_a_traceback(tmp_path, part):
    for seed, content in with_mutated_part(f"xl/{part}", 40):
        try:
            assert read(put(tmp_path, "book.xlsx", content)).rows, seed
        except UserError as error:
            assert "book.xlsx" in str(error), seed  # noqa: PT017
