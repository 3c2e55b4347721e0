"""Glossaries and memories, as teams keep them."""

import openpyxl
import pytest

from support.models import EN_HA
from teachback.config.languages import Direction
from teachback.corpus.readers.approved import read_glossaries, read_memories
from teachback.errors import UserError

TERMS = [("vaccine", "rigakafi"), ("UNICEF", "UNICEF")]
TBX_2008 = """<martif type="TBX"><text><body>
<termEntry><langSet xml:lang="ha-NG">
<tig><term>allura</term>
<termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
<tig><term>rigakafi</term></tig></langSet>
<langSet xml:lang="en"><ntig><termGrp><term>vaccine</term></termGrp></ntig></langSet></termEntry>
<termEntry><langSet xml:lang="en"><tig><term>UNICEF</term></tig></langSet>
<langSet xml:lang="ha"><tig><term>UNICEF</term></tig></langSet></termEntry>
</body></text></martif>"""
TBX_2019 = """<tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:min="http://www.tbxinfo.net/ns/min">
<text><body><conceptEntry><langSec xml:lang="en"><termSec><term>vaccine</term></termSec>
<termSec><term>jab</term></termSec></langSec><langSec xml:lang="ha">
<termSec><term>allura</term></termSec><termSec><term>rigakafi</term>
<min:administrativeStatus>preferredTerm-admn-sts</min:administrativeStatus></termSec>
</langSec></conceptEntry></body></text></tbx>"""


@pytest.fixture
def read(tmp_path):
    def read(files, directions=(EN_HA,), reader=read_glossaries):
        for name, text in files.items():
            if text:
                (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return reader([tmp_path / name for name in files], directions, read.notes.append)

    read.notes = []
    return read


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "en\tha\nvaccine \trigakafi\n\nUNICEF\tUNICEF\n"),
        ("a.csv", "\ufeffNote;Hausa;English\r\nnoun;rigakafi;vaccine\r\n;Do not translate;UNICEF"),
        ("a.txt", "English\tHausa\r\nvaccine\trigakafi\r\nUNICEF\tDNT\r\n".encode("utf-16")),
        ("a.tbx", TBX_2008),
    ],
)
def test_every_format_gives_the_same_terms_both_ways(read, name, text):
    found = read({name: text}, [EN_HA, EN_HA.reverse])
    assert found == {EN_HA: TERMS, EN_HA.reverse: [term[::-1] for term in TERMS]}
    assert not read.notes


def test_a_workbook_is_read_and_a_row_without_a_translation_is_named(read, tmp_path):
    sheet = (workbook := openpyxl.Workbook()).active
    for row in [("Our terms",), ("English", "Hausa"), *TERMS, ("polio",)]:
        sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    assert read({"a.xlsx": None}) == {EN_HA: TERMS}
    assert read.notes[0].endswith("a.xlsx, sheet Sheet, row 5")
    assert "in both languages" in read.notes[1]


def test_synonyms_get_the_preferred_term_and_a_later_file_overrides(read):
    found = read({"a.tbx": TBX_2019, "b.tsv": "en\tha\njab\tallura\n"})
    assert found == {EN_HA: [("vaccine", "rigakafi"), ("jab", "allura")]}
    assert "several translations" in read.notes[0]


def test_a_file_serves_the_directions_that_it_has(read):
    found = read({"a.tsv": "en\tha\nYes.\tI.\n"}, [Direction.parse("en-zu"), EN_HA], read_memories)
    assert found == {EN_HA: [("Yes.", "I.")]}
    assert "not used for en-zu" in read.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vaccine\trigakafi\nwater\truwa\n", "does not say which side"),
        ("source\ttarget\nvaccine\trigakafi\n", "does not say which side"),
        ("English\tFrench\nvaccine\tvaccin\n", "Head two of them en and ha"),
        ("vaccine\nwater\n", "holds one language; give a table"),
        ("en\tha\ncafé\tkafe\n".encode("cp1252"), "in UTF-8 or as .xlsx"),
        (None, "cannot be read"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(read, text, message):
    with pytest.raises(UserError, match=message):
        read({"a.txt": text}, [EN_HA, EN_HA.reverse])
