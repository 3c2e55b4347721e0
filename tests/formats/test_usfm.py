import pytest

from support.documents import each_line, left, translated
from teachback.errors import UserError

BOOK = r"""\id JON red dog
\h TEXT
\c 1
\s1 TEXT
\r (red dog 1:1)
\p
\v 1 TEXT \nd TEXT\nd*\f + \fr 1:1 \ft TEXT\f* TEXT\x - \xo 1:1 \xt red dog 2:2\x*
\q2 \w TEXT|lemma="red dog"\w* TEXT
\v 2-3 TEXT\fig TEXT|src="dog.png"\fig* \fig red dog|dog.png|col|||TEXT|1:2\fig*
"""


def test_markers_and_references_stay_and_notes_are_translated(tmp_path):
    out, tally = translated(tmp_path / "a.SFM", BOOK.replace("TEXT", "red dog"))
    assert out.read_text() == BOOK.replace("TEXT", "ja kare")
    assert left(tally) == [
        ("JON, \\id", "a code or a remark"),
        ("JON 1, \\r", "a reference"),
        ("JON 1:1, note", "a reference"),
    ]


def test_a_verse_is_one_sentence_across_its_poetry_and_around_its_notes(tmp_path):
    verse = "\\c 1\n\\q1\n\\v 1 red\\f + \\ft fish\\f* dog\n\\q2 eats\n"
    _, tally = translated(tmp_path / "a.usfm", verse, review=each_line(str))
    words = ["".join(filter(str.isascii, each.source)) for _, each in tally.lines]
    assert words == ["red dog eats", "fish"]


def test_a_toolbox_file_is_refused(tmp_path):
    with pytest.raises(UserError, match="no USFM marker"):
        translated(tmp_path / "a.sfm", "\\_sh v3.0\n\\lx kare\n\\ge dog\n")
