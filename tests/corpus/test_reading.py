import pytest

from teachback.corpus.reading import read_segments
from teachback.errors import UserError


def read(tmp_path, content):
    (path := tmp_path / "text.ha").write_bytes(content)
    return list(read_segments(path))


@pytest.mark.parametrize(
    "content",
    [
        "ɗaya\n\nbiyu\n".encode(),
        "ɗaya\n\nbiyu".encode(),
        "ɗaya\r\n\r\nbiyu\r\n".encode(),
        "ɗaya\r\rbiyu\r".encode(),
        "ɗaya\n\nbiyu\n".encode("utf-8-sig"),
        "ɗaya\r\n\r\nbiyu\r\n".encode("utf-16"),
    ],
)
def test_however_it_was_saved_a_file_gives_the_same_segments(tmp_path, content):
    assert read(tmp_path, content) == ["ɗaya", "", "biyu"]


@pytest.mark.parametrize("stray", ["\r", "\u2028", "\x85", "\f"])
def test_only_a_line_feed_ends_a_line(tmp_path, stray):
    assert read(tmp_path, f"one{stray}two\nthree\n".encode()) == ["one two", "three"]


def test_another_encoding_is_refused_at_its_line(tmp_path):
    with pytest.raises(UserError, match=r"text\.ha, line 2 is not UTF-8"):
        read(tmp_path, "one\nzwölf\n".encode("cp1252"))
