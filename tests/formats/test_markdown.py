import pytest

from support.documents import each_line, left, translated


def in_hausa(tmp_path, text, **options):
    return translated(tmp_path / "a.md", text, **options)[0].read_bytes().decode()


@pytest.mark.parametrize(
    "page",
    [
        "---\nslug: red dog\n---\n# {} {{#red-dog}}\n\n```\nred dog\n```\n\n    red dog\n",
        "- [x] **{}** `red dog` [{}](red/dog.md 'red dog')\n  1. ![{}](dog.png)\n",
        "> [!NOTE]\r\n> {}  \r\n> {}[^dog]\r\n\r\n[^dog]: {}\r\n",
        "| {} | `red \\| dog` |\n|---|---|\n| {} | {} |\n",
        ":::red dog\n{} {{{{ red.dog }}}} $red dog$\n:::\n\n<p title='a'>\n{}\n</p>\n",
        "{}\n<span translate=no>red dog</span>\n{} https://a.org/red_dog\n",
    ],
)
def test_only_the_prose_changes(tmp_path, page):
    assert in_hausa(tmp_path, page.format(*["red dog"] * 3)) == page.format(*["ja kare"] * 3)


def test_a_wrapped_sentence_is_translated_whole(tmp_path):
    found = in_hausa(tmp_path, "> red\n> dog\n", review=each_line(lambda x: x[::-1]))
    assert found == "> god der\n"


def test_a_link_that_is_named_by_its_text_keeps_its_address(tmp_path):
    assert in_hausa(tmp_path, "[red dog]\n\n[red dog]: /a\n").startswith("[ja kare][red dog]\n")


def test_a_title_in_front_matter_is_translated_and_settings_are_counted(tmp_path):
    out, tally = translated(tmp_path / "a.md", "---\ntitle: red dog\nlayout: dog\n---\n")
    assert out.read_text() == '---\ntitle: "ja kare"\nlayout: dog\n---\n'
    assert left(tally) == [("line 1", "settings in front matter")]


def test_signs_are_escaped_only_where_they_would_be_markup(tmp_path):
    assert in_hausa(tmp_path, "dog", review=each_line(lambda _: "a_b * c")) == "a_b * c"
    assert in_hausa(tmp_path, "dog", review=each_line(lambda _: "1. *a*")) == r"1\. \*a\*"
    found = in_hausa(tmp_path, "![dog](a) `b`", review=each_line(lambda _: "` ~ http://a/~b \\"))
    assert found == r"![\` \~ http://a/~b \\](a) `b`"
