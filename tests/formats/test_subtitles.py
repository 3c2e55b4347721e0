"""Subtitles are read back by libraries that did not write them."""

import pytest
import srt
import webvtt

from support.documents import each_line, left, translated


def test_srt_keeps_its_numbers_and_times(tmp_path):
    text = (
        "7\r\n00:00:01,000 --> 00:00:02,500 X1:40 X2:600\r\n"
        "<i>the old bird\r\nsees the dog</i>\r\n\r\n"
        "9\r\n00:00:03,000 --> 00:00:04,000\r\n- red dog\r\n- old fish\r\n\r\n"
        "8\r\n01:00:03,000 --> 01:00:04,000\r\n{\\an8}1984\r\n"
    )
    out, _ = translated(tmp_path / "a.srt", text)
    before, after = list(srt.parse(text)), list(srt.parse(out.read_bytes().decode()))
    assert [(x.index, x.start, x.end, x.proprietary) for x in after] == [
        (x.index, x.start, x.end, x.proprietary) for x in before
    ]
    assert [each.content for each in after] == [
        "<i>wannan tsoho tsuntsu\ngani wannan kare</i>",
        "- ja kare\n- tsoho kifi",
        "{\\an8}1984",
    ]


def test_webvtt_keeps_its_ids_settings_styles_and_notes(tmp_path):
    head = "WEBVTT - the dog\n\nSTYLE\n::cue { color: red }\n\nNOTE the old fish\n\n"
    timing = "the dog\n00:01.000 --> 00:02.000 align:start line:0\n"
    out, _ = translated(tmp_path / "a.vtt", f"{head}{timing}<v Old Bird>red dog\n")
    assert out.read_text() == f"{head}{timing}<v Old Bird>ja kare\n"
    (cue,) = webvtt.read(out)
    assert (cue.identifier, cue.end, cue.voice) == ("the dog", "00:00:02.000", "Old Bird")
    assert cue.text == "ja kare"


TIMING = "00:00:01,000 --> 00:00:02,000"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.srt", f"1\n{TIMING}\n\n<>\n\n<>\n\n2\n{TIMING}\n<>"),
        ("a.srt", f"1\n{TIMING}\n<>\n\n2\n00:00:03,000 -> 00:00:04,000\n<>\n"),
        ("a.srt", f"1\n{TIMING}\n<>\n2\n00:00:03,000 00:00:04,000\n<>\r\n"),
        ("a.vtt", "WEBVTT\nKind: captions\n\n00:01.000 --> 00:02.000\n \n<>\n \n<>\n"),
    ],
)
def test_no_cue_is_lost_to_a_blank_line_or_a_mangled_arrow(tmp_path, name, text):
    out, tally = translated(tmp_path / name, text.replace("<>", "red dog"))
    assert out.read_bytes().decode() == text.replace("<>", "ja kare")
    assert (tally.translated, tally.left) == (text.count("<>"), [])


def test_text_in_no_cue_is_named(tmp_path):
    text = "WEBVTT\n\nNOTE the\nfish\n\n00:01.000 --> 00:02.000\nred dog\n\nold bird\n"
    assert left(translated(tmp_path / "a.vtt", text)[1]) == [("line 9", "in no cue")]


@pytest.mark.parametrize(
    ("lines", "speeches"),
    [
        ("ADA: red dog\nMUSA (V.O.): old bird", 2),
        ("Ada: red dog\n<i>Dr Musa: old bird</i>", 2),
        ("[Ada] red dog\n[Musa] old bird", 2),
        ("Ada: red dog sees\nthe fish: old bird", 1),
        ("red dog eats at\nKano 10:30", 1),
    ],
)
def test_each_speaker_is_translated_alone(tmp_path, lines, speeches):
    assert translated(tmp_path / "a.srt", f"1\n{TIMING}\n{lines}\n")[1].translated == speeches


def test_a_very_long_cue_is_wrapped(tmp_path):
    text = f"1\n{TIMING}\n{'red dog ' * 30_000}<\nold bird\n"
    out, _ = translated(tmp_path / "a.srt", text, review=each_line(str.upper))
    assert (out.read_text().split(), out.read_text().count("\n")) == (text.upper().split(), 4)
