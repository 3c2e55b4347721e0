import io
import os
import pickle
import zipfile

import pytest

from support.reading import put, read
from teachback.config.sources import Limits
from teachback.corpus.readers import charsets
from teachback.errors import UserError

TEXT = "ɗaya\n\nbiyu\n"


def zipped(*names):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(zipfile.ZipInfo(name), "<a/>")
    return content.getvalue()


def read_text(tmp_path, content, **settings):
    return read(put(tmp_path, "text.ha", content), languages=["ha"], **settings)


@pytest.mark.parametrize("block_bytes", [5, 1 << 20])
@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.rstrip(),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        *(TEXT.replace("\n", "\r\n").encode(each) for each in ("utf-8-sig", "utf-16")),
        ("\ufeff" + TEXT).encode("utf-16-be"),
    ],
)
def test_however_it_was_saved_a_file_gives_the_same_segments(
    tmp_path, monkeypatch, content, block_bytes
):
    monkeypatch.setattr(charsets, "BLOCK_BYTES", block_bytes)
    result = read_text(tmp_path, content)
    assert [segment.texts for segment in result.segments] == [("ɗaya",), ("",), ("biyu",)]


@pytest.mark.parametrize("stray", ["\r", "\u2028", "\x85", "\f", "\x00"])
def test_only_a_line_feed_ends_a_line(tmp_path, stray):
    assert read_text(tmp_path, f"one{stray}two\nthree\n").rows == [("one two",), ("three",)]


def test_windows_1252_is_refused_at_its_line_and_read_once_it_is_named(tmp_path):
    content = "one\nzwölf – “elf”\n".encode("cp1252")
    with pytest.raises(UserError, match=r"text\.ha, line 2 is not UTF-8; set `encoding`"):
        read_text(tmp_path, content)
    assert read_text(tmp_path, content, encoding="cp1252").rows[1] == ("zwölf – “elf”",)


def test_naming_utf_8_drops_the_lines_that_are_not(tmp_path):
    result = read_text(tmp_path, b"one\nzw\xf6lf\nthree\n", encoding="utf-8")
    assert (result.rows, result.faults) == ([("one",), ("three",)], [("undecodable", 2)])


@pytest.mark.parametrize("text", ["one\ntwo\n", "नमस्तेनमस्तेनमस्तेनमस्तेनमस्ते\n" * 2])
def test_utf_16_without_a_mark_is_never_garbled(tmp_path, text):
    with pytest.raises(UserError, match="utf-16-le"):
        read_text(tmp_path, text.encode("utf-16-le"))
    assert len(read_text(tmp_path, text.encode("utf-16-le"), encoding="utf-16-le").rows) == 2


def test_utf_32_is_refused_with_the_setting_that_reads_it(tmp_path):
    with pytest.raises(UserError, match=r"`encoding`.*utf-32"):
        read_text(tmp_path, TEXT.encode("utf-32"))
    result = read_text(tmp_path, TEXT.encode("utf-32"), encoding="utf-32")
    assert result.rows == [("ɗaya",), ("biyu",)]


@pytest.mark.parametrize("saved_as", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_outranks_the_setting(tmp_path, saved_as):
    result = read_text(tmp_path, TEXT.encode(saved_as), encoding="cp1252")
    assert result.rows == [("ɗaya",), ("biyu",)]


def test_a_line_from_a_pipe_is_given_before_the_next_arrives():
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb") as incoming, os.fdopen(writer, "wb", buffering=0) as outgoing:
        outgoing.write("ɗaya\r\n".encode())
        assert next(charsets.decode_lines(incoming, "standard input")) == "ɗaya"


def test_lines_that_end_in_cr_are_read_in_a_file_longer_than_any_line_may_be(tmp_path, monkeypatch):
    monkeypatch.setattr(charsets, "BLOCK_BYTES", 16)
    limits = Limits(line_characters=20)
    assert read_text(tmp_path, "ɗaya\r" * 30, limits=limits).rows == [("ɗaya",)] * 30
    with pytest.raises(UserError, match="line 1 is over 20 characters"):
        read_text(tmp_path, "ɗaya\r" * 30 + "\n", limits=limits)


@pytest.mark.parametrize("encoding", ["klingon", "zip", "utf-16"])
def test_an_encoding_that_cannot_be_right_is_refused(tmp_path, encoding):
    with pytest.raises(UserError, match=encoding):
        read_text(tmp_path, "one\ntwo\n", encoding=encoding)


def test_sides_of_unequal_length_are_refused_with_both_names_and_counts(tmp_path):
    with pytest.raises(UserError, match=r"a\.en has 100 lines but a\.ha has 99 lines"):
        read(put(tmp_path, "a.en", "one\n" * 100), put(tmp_path, "a.ha", "ɗaya\n" * 99))


def test_a_blank_side_costs_its_own_pair_alone(tmp_path):
    result = read(put(tmp_path, "a.en", "one\n\nthree\n"), put(tmp_path, "a.ha", "ɗaya\nbiyu\nuku"))
    assert result.rows == [("one", "ɗaya"), ("three", "uku")]
    assert result.faults == [("missing a side", 2)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (" \n\n", "no segment has text"),
        ("\n<!DOCTYPE html>\n<html><body>404</body></html>", "is a web page"),
        ("<HTML><title>Forbidden</title>", "is a web page"),
        ('<?xml version="1.0"?><Error>NoSuchKey</Error>', "begins with <error>"),
        ("%PDF-1.7\n", "is damaged"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("{\\rtf1\\ansi Sannu}", "is an RTF"),
        ("# text = a b\n" + "".join(f"{n}" + "\t_" * 9 + "\n" for n in (1, 2)), "is CoNLL-U"),
        (pickle.dumps(["Sannu"]), "is a Python pickle"),
        (b"SQLite format 3\0", "is an SQLite"),
        (b"\xde\x12\x04\x95\0\0", "give its PO file"),
        (zipped("[Content_Types].xml", "word/document.xml"), "is a Word document"),
        (zipped("mimetype", "META-INF/manifest.xml"), "is an OpenDocument"),
    ],
)
def test_what_is_no_corpus_is_refused_by_name(tmp_path, content, cause):
    with pytest.raises(UserError, match=rf"text\.ha.*{cause}"):
        read_text(tmp_path, content)


def test_one_language_is_not_taken_for_bitext(tmp_path):
    with pytest.raises(UserError, match=r"holds one language.*\{lang\}"):
        read(put(tmp_path, "train.txt", TEXT))


def test_a_line_over_the_limit_is_refused_at_its_line(tmp_path):
    content = "one\n" + "a" * 1_000_001
    with pytest.raises(UserError, match=r"line 2 is over 1,000,000 .*limits\.line_characters"):
        read_text(tmp_path, content)
    assert len(read_text(tmp_path, content, limits=Limits(line_characters=2_000_000)).rows) == 2


def test_naming_an_encoding_does_not_pass_a_file_that_is_mostly_in_another(tmp_path):
    with pytest.raises(UserError, match="is not utf-8: 2 of its 3 segments do not decode"):
        read_text(tmp_path, "eins\nzwölf\nfünf\n".encode("cp1252"), encoding="utf-8")


def test_text_that_looks_like_a_format_is_read_once_it_is_called_text(tmp_path):
    assert read_text(tmp_path, "WEBVTT ne\n", format="text").rows == [("WEBVTT ne",)]


def test_a_suffix_that_is_the_languages_code_names_no_format(tmp_path):
    path = put(tmp_path, "train.tab", "sab\tqüb\nšubub\nyuq'ub\n")
    assert len(read(path, languages=["tab"]).rows) == 3


def test_layout_characters_are_removed_and_joiners_stay(tmp_path):
    assert read_text(tmp_path, "\u200ega\xadri\u2060 a\u200cb\n").rows == [("gari a\u200cb",)]


@pytest.mark.parametrize(
    ("english", "hausa", "kept"),
    [
        ("a b c d", "A <range> <range> D", "d"),
        ("a b <range> d", "A B <range> D", "a b d"),
        ("a b <range> d", "A B <range> <range>", "a"),
        ("a b c d", "<range> B C <range>", "b"),
    ],
)
def test_verses_that_one_side_has_merged_are_dropped_together(tmp_path, english, hausa, kept):
    sides = (put(tmp_path, f"{n}", x.replace(" ", "\n")) for n, x in enumerate([english, hausa]))
    result = read(*sides)
    assert result.rows == [(verse, verse.upper()) for verse in kept.split()]
    assert len(result.faults) == 4 - len(result.rows)
