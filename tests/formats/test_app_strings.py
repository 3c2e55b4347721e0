import json
from pathlib import Path

import pytest

from support.documents import each_line, left, translated
from teachback.errors import UserError
from teachback.formats.suffixes import translated_path


@pytest.mark.parametrize(
    "strings",
    [
        '{"red dog": "TEXT", "n": 1.50, "dog": ["TEXT {{dog}}", "dog.png", "TEXT $t(red dog)"]}',
        '{"a": "TEXT | TEXT @:red.dog", "error": {"message": "TEXT", "description": "TEXT"}}',
        '{"a": {"message": "TEXT $DOG$", "description": "red dog"}}',
        '{"a": "TEXT", "@a": {"description": "red dog"}}',
    ],
)
def test_only_the_messages_of_json_change(tmp_path, strings):
    out, _ = translated(tmp_path / "a.json", strings.replace("TEXT", "red dog"))
    assert out.read_text() == strings.replace("TEXT", "ja kare")


def test_flutters_strings_say_their_new_language(tmp_path):
    out, _ = translated(tmp_path / "a.arb", '{"@@locale": "en"}')
    assert json.loads(out.read_text()) == {"@@locale": "ha"}


def resources(*strings):
    return f'<resources xmlns:xliff="urn:x">{"".join(strings)}</resources>\n'


@pytest.mark.parametrize(
    "string",
    [
        r'<string name="dog">TEXT\nTEXT %1$,d <b>TEXT</b> <xliff:g>red dog</xliff:g></string>',
        r'<string name="a"><![CDATA[<a href=\"dog\">TEXT</a>]]></string>',
        '<plurals name="a"><item quantity="one">%d TEXT</item></plurals><color>red</color>',
        '<string-array name="a"><item>@string/dog</item><item>TEXT</item></string-array>',
    ],
)
def test_only_the_text_of_androids_strings_changes(tmp_path, string):
    out, _ = translated(tmp_path / "a.xml", resources(string.replace("TEXT", "red dog")))
    assert out.read_text() == resources(string.replace("TEXT", "ja kare"))


def test_androids_escapes_are_read_and_written(tmp_path):
    kept = '<string name="b" translatable="false">dog</string>'
    strings = resources(r"""<string name="a">"dog's "\u00e9\"</string>""", kept)
    out, tally = translated(tmp_path / "a.xml", strings, review=each_line("@{}".format))
    assert out.read_text("utf-8") == resources(r'<string name="a">\@dog\'s é\"</string>', kept)
    assert left(tally) == [("b, line 1", "marked not to translate")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("a.json", '{\n"a": "b",}', "line 2"), ("a.xml", "<tmx/>", "not Android's strings")],
)
def test_another_file_is_refused(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        translated(tmp_path / name, content)


@pytest.mark.parametrize(
    ("path", "target", "expected"),
    [
        ("locales/en.json", "ha", "locales/ha.json"),
        ("app_en.arb", "ha", "app_ha.arb"),
        ("res/values/strings.xml", "ha", "res/values-ha/strings.xml"),
        ("res/values/strings.xml", "sr_Latn", "res/values-b+sr+Latn/strings.xml"),
    ],
)
def test_a_translation_goes_where_the_app_looks_for_it(path, target, expected):
    assert translated_path(Path(path), "en", target) == Path(expected)
