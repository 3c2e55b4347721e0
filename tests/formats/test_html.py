"""HTML, as `serve` takes it."""

from functools import partial

import pytest

from support.documents import each_line, translated
from support.events import Listener
from support.models import EN_HA
from support.translating import losing_stand_ins, scripted
from teachback.config.languages import Direction
from teachback.formats.html import read_html
from teachback.serving.passages import translate_contents


def in_hausa(page, then=str, review=None):
    review = review or partial(scripted(then).review, direction=EN_HA)
    translate_contents(contents := read_html(page), review, Listener())
    return contents.saved().decode()


@pytest.mark.parametrize(
    "page",
    [
        "<!DOCTYPE html>\n<title>{}</title>\n<P\n class='red dog'>\n  {}\n</P><!-- red dog -->",
        "<script>// red dog\nif (a<b) dog()\n</script><style>\n.red {{}}</style>{}",
        "<pre>red\n  <b>dog</b></pre><textarea>red dog</textarea>{}",
        '<div translate="no" title="red dog"><p>red dog<p translate="yes">{}</div>{}',
        "<ul><li translate=no>red dog<li>{}</ul>",
        '<img src="red dog" alt="{}" TITLE="{}"/><input type=submit value="{}">',
        '{} <span class="a notranslate">red dog</span> {} <code>red dog</code>',
        "{} <a href='?a=1&amp;b'>{}</a><br>{} <b",
    ],
)
def test_only_the_text_that_is_shown_changes(page):
    assert in_hausa(page.format(*["red dog"] * 3)) == page.format(*["ja kare"] * 3)


def test_a_line_break_is_a_space_in_a_sentence():
    assert in_hausa("<p>red\n dog</p>", review=each_line(lambda x: x[::-1])) == "<p>god der</p>"


@pytest.mark.parametrize("tag", ["del", "span hidden", 'span style="display: none"'])
def test_no_words_move_into_or_out_of_what_is_hidden_or_struck_out(tag):
    page = f"{{}} <{tag}>{{}}</{tag.split()[0]}> {{}}"
    found = in_hausa(page.format("the red dog", "eats", "fish"), losing_stand_ins)
    assert found == page.format("wannan ja kare", "ci", "kifi")


def test_what_a_model_writes_stays_text():
    found = in_hausa("<p title=dog>dog &lt;i&gt;</p>", review=each_line(lambda x: f'"><{x}'))
    assert found == '<p title="&quot;&gt;&lt;dog">"&gt;&lt;dog &lt;i&gt;</p>'


def test_a_page_says_its_new_language_and_encoding(tmp_path):
    page = "<html lang=en><head><meta charset='latin1'></head><p>small café".encode("cp1252")
    out, _ = translated(tmp_path / "a.html", page, direction=Direction(("en", "ur")))
    assert out.read_text("utf-8") == (
        '<html lang="ur" dir="rtl"><head><meta charset=\'utf-8\'></head><p>ƙarami café'
    )
    out, _ = translated(tmp_path / "a.html", "<head></head>small")
    assert out.read_text("utf-8") == '<head><meta charset="utf-8"></head>ƙarami'
