import pytest

from support import toy
from support.parallel_texts import read_bitext, sentence_pairs, sides_of
from teachback.errors import UserError


def write_book(path, code, *chapters):
    """Each chapter has its verses by number."""
    lines = [f"\\id {code}"]
    for number, verses in enumerate(chapters, 1):
        lines += [f"\\c {number}", "\\s1 A heading", "\\p"]
        lines += (f"\\v {verse} {text}" for verse, text in verses.items())
    toy.write(path, lines)


@pytest.mark.parametrize("aligns", [True, False])
def test_verses_pair_by_number_and_ranges_are_merged(tmp_path, aligns):
    first = {1: "A.", "2-3": "B C.", 4: "D.", 5: "E.", "6-7": "F G.", 8: "H.", 9: "I."}
    second = {1: "a.", 2: "b.", "3-4": "c d.", 5: "", 6: "f.", 8: "h.", 9: "i."}
    write_book(tmp_path / "en/41MATWEB.SFM", "MAT", first)
    write_book(tmp_path / "en/42MRKWEB.SFM", "MRK", {1: "Only here."})
    write_book(tmp_path / "ha/matta.usfm", "MAT", second)
    read = read_bitext(tmp_path, aligns)
    assert read.pairs == [("A.", "a."), ("B C. D.", "b. c d."), ("H.", "h."), ("I.", "i.")]
    assert read.dropped == [
        ("41MATWEB.SFM, MAT 1:5", "no counterpart", "E.", ""),
        ("41MATWEB.SFM, MAT 1:6-7", "no counterpart", "F G.", "f."),
        ("42MRKWEB.SFM, MRK 1:1", "no counterpart", "Only here.", ""),
    ]


def test_chapters_that_are_numbered_differently_pair_by_their_text(tmp_path):
    rows = sentence_pairs(300)
    first, second = sides_of(rows)

    def chapters(texts, *ends):
        return [dict(enumerate(texts[a:b], 1)) for a, b in zip((0, *ends), ends, strict=False)]

    write_book(tmp_path / "en/joel.usfm", "JOL", *chapters(first, 200, 230, 260, 300))
    write_book(tmp_path / "ha/joel.usfm", "JOL", *chapters(second, 200, 225, 255, 300))
    read = read_bitext(tmp_path)
    assert read.pairs == rows
    assert "number their verses differently in JOL 2-4" in read.notes[0]


def test_a_chapter_that_only_lacks_its_last_verse_pairs_by_number(tmp_path):
    write_book(tmp_path / "en/a.usfm", "MAT", {1: "In the beginning.", 2: "Then came the end."})
    write_book(tmp_path / "ha/a.usfm", "MAT", {1: "A farkon komai."})
    read = read_bitext(tmp_path)
    assert (read.pairs, read.notes) == ([("In the beginning.", "A farkon komai.")], [])


def test_a_book_that_is_there_twice_is_refused(tmp_path):
    for name in ("en/a.usfm", "en/b.usfm", "ha/c.usfm"):
        write_book(tmp_path / name, "MAT", {1: "Text."})
    with pytest.raises(UserError, match=r"a\.usfm and b\.usfm are both MAT"):
        read_bitext(tmp_path)
