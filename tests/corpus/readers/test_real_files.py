"""Files as their publishers wrote them. They are not ours to ship: TEACHBACK_FORMATS has them."""

import os
from pathlib import Path

import pytest

from support.reading import read

FOLDER = Path(os.environ.get("TEACHBACK_FORMATS", ""))
pytestmark = pytest.mark.skipif(Path() == FOLDER, reason="TEACHBACK_FORMATS is not set")


@pytest.mark.parametrize(
    ("names", "languages", "rows", "faults", "first_word"),
    [
        ("focus-ios.en-bn.xliff", "en bn", 185, 73, "Erase"),
        ("newssample2021.en-ha.xml", "en ha", 1000, 5, "Jeetendra,"),
        ("ntrex.bn-hi.hi ntrex.bn-hi.bn", "hi bn", 100, 0, "वेल्श"),
        ("pontoon.en-zu.tmx", "zu en", 200, 0, "Okungangezwa"),
        ("sib200.zu.tsv", "zu", 99, 0, "Ngoshintsho"),
        ("sona.xh-zu.flat.jsonl", "zu xh", 200, 0, "11"),
        ("tatoeba.en-de.tsv", "de en", 423, 0, "Hallo!"),
        ("tico19-terms.en-hi.csv", "en hi", 328, 0, "contagious"),
        ("tico19.en-ha.tmx", "ha en", 200, 0, "kusan"),
        ("tico19.en-zu.tmx.zip", "zu en", 3071, 0, "cishe"),
    ],
)
def test_a_published_file_is_read_whole(names, languages, rows, faults, first_word):
    result = read(*(FOLDER / name for name in names.split()), languages=languages.split())
    assert (len(result.rows), len(result.faults)) == (rows, faults)
    assert result.rows[0][0].split()[0] == first_word


def test_two_formats_of_one_corpus_agree():
    as_json, as_tmx = (FOLDER / f"tico19.en-ha.{each}" for each in ("translation.jsonl", "tmx"))
    assert read(as_json).rows == read(as_tmx).rows
