"""Placeholders by the grammar that a file declares."""

import pytest

from teachback.translation.text.placeholders import placeholders


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("c", "%.*s|%<PRIx32>|%ju|%m|%'d|% d|%-*2$.3lf|%hhu|%p|%%|%2$s"),
        ("objc", "%@|%1$@|%#@files@|%lld"),
        ("python", "%(first name)s|%r|%-5.2f|%%"),
        ("python-brace", "{}|{0!r:>{width}}|{user.name}|{{|}}"),
        ("qt", "%1|%L2|%99"),
        ("qt-plural", "%n|%Ln"),
        ("php", "%1$s|%'*10s|%05.1f"),
        ("java", "{0}|{1,number,#.##}|''"),
        ("java-printf", "%,d|%1$tY|%<s|%n"),
        ("csharp", "{0,-8:N2}|{{"),
        ("javascript", "%s|%j|%2$d"),
        ("sh", "$HOME|${count}"),
        ("ruby", "%{name}|%<total>.2f"),
        ("go", "%v|%[2]d|%+q"),
        ("boost", "%1%|%s"),
        ("lisp", "~A|~10,2F|~%"),
    ],
)
def test_each_is_found_whole(format, expected):
    wanted = expected.split("|")
    text = f"Copied {' of '.join(wanted)} today"
    assert [text[start:end] for start, end in placeholders(text, format)] == wanted


@pytest.mark.parametrize("format", ["sh", "qt", "no-such"])
def test_another_formats_placeholders_are_text(format):
    assert placeholders("%s of {name} for $5", format) == []
