"""PO files are read back by Babel, and by gettext itself where it is installed."""

import io
import shutil
import subprocess

import pytest
from babel.messages.pofile import read_po

from support.documents import each_line, translated
from support.translating import losing_stand_ins
from teachback.config.languages import Direction

PO = r"""msgid ""
msgstr ""
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#. a remark
#: main.c:12
#, c-format
msgctxt "menu"
msgid "red %s dog\n"
"  old \"bird\"\n"
msgstr ""

msgid "%d small fish"
msgid_plural "%d red fish"
msgstr[0] ""
msgstr[1] ""

msgid "old dog"
msgstr "by a person"
"""


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_po_keeps_its_ids_and_what_people_translated(tmp_path, mark):
    out, _ = translated(tmp_path / "a.pot", mark + PO)
    catalogue = read_po(io.BytesIO(out.read_bytes()), abort_invalid=True)
    _, first, plural, kept = catalogue
    assert (first.id, first.context) == ('red %s dog\n  old "bird"\n', "menu")
    assert first.string == 'ja %s kare\n  tsoho "tsuntsu"\n'
    assert (first.locations, first.auto_comments) == ([("main.c", 12)], ["a remark"])
    assert {"c-format", "fuzzy"} <= first.flags
    assert plural.string == ("%d ƙarami kifi", "%d ja kifi")
    assert (kept.string, kept.fuzzy) == ("by a person", False)
    assert (str(catalogue.locale), catalogue.num_plurals) == ("ha", 2)


HEADER = 'msgid ""\nmsgstr "Language: ha\\nContent-Type: text/plain; charset=UTF-8\\n"\n\n'
PLURAL = '#, c-format\nmsgid "{}"\nmsgid_plural "%d birds"\nmsgstr[0] ""\nmsgstr[1] ""\n'


def forms(out):
    return list(read_po(io.BytesIO(out.read_bytes()), abort_invalid=True))[1].string


def test_finished_and_obsolete_entries_stay_to_the_byte(tmp_path):
    kept = 'msgid "\\033[1mdog\\a"\nmsgstr   "\\x1b[1m" "kare\\a"\n\n'
    kept += '#, fuzzy\n#~ msgid "a"\n#~ msgstr "b"\n\n'
    entry = '#: a.c:1\n{}#| msgid "dog"\nmsgid "\\033[1mred dog\\033[0m\\a"\nmsgstr "{}"\n'
    before = (HEADER + kept + entry.format("", "")).replace("\n", "\r\n")
    out, tally = translated(tmp_path / "a.po", before)
    after = HEADER + kept + entry.format("#, fuzzy\n", r"\033[1mja kare\033[0m\a")
    assert out.read_bytes().decode() == after.replace("\n", "\r\n")
    assert (tally.translated, tally.already_translated) == (1, 1)


@pytest.mark.parametrize(
    ("language", "singular", "expected"),
    [
        ("ar", "%d bird", ("%d BIRDS", "%d BIRD", *["%d BIRDS"] * 4)),
        ("lv", "%d bird", ("%d BIRDS", "%d BIRD", "%d BIRDS")),
        ("ha", "one bird", ("ONE BIRD", "%d BIRDS")),
        ("ru", "one bird", ("%d BIRDS",) * 3),  # since 21 takes the first form too
        ("ja", "%d bird", ("%d BIRDS",)),
    ],
)
def test_the_singular_goes_in_the_form_that_one_takes(tmp_path, language, singular, expected):
    review = each_line(lambda line: line.upper().replace("%D", "%d"))
    direction = Direction(("en", language))
    out, _ = translated(
        tmp_path / "a.pot", PLURAL.format(singular), review=review, direction=direction
    )
    assert forms(out) == expected


def test_a_half_done_plural_is_finished(tmp_path):
    text = HEADER + PLURAL.format("%d bird").replace('[1] ""', '[1] "%d by a person"')
    out, tally = translated(tmp_path / "a.po", text)
    assert forms(out) == ("%d tsuntsu", "%d by a person")
    assert (tally.translated, tally.already_translated) == (1, 1)


@pytest.mark.parametrize(
    ("kind", "directives"),
    [("c", ["% d", "%<PRIu64>", "%*o"]), ("lisp", ["~a", "~:d"]), ("python", ["%(a b)s"])],
)
def test_placeholders_follow_the_grammar_that_the_entry_names(tmp_path, kind, directives):
    text = HEADER + f'#, {kind}-format\nmsgid "red {" dog ".join(directives)} bird"\nmsgstr ""\n'
    out, _ = translated(tmp_path / "a.po", text, review=each_line(str.upper))
    assert forms(out) == f"RED {' DOG '.join(directives)} BIRD"


def test_a_translation_that_would_break_a_format_string_is_not_used(tmp_path):
    text = HEADER + '#, c-format\nmsgid "five per cent of %s"\nmsgstr ""\n'
    out, tally = translated(tmp_path / "a.po", text, review=each_line(lambda _: "5% na %s"))
    assert (forms(out), len(tally.left)) == ("five per cent of %s", 1)


def test_a_catalogue_in_the_source_language_is_a_template(tmp_path):
    text = HEADER.replace("ha", "en", 1) + 'msgid "menu.title"\nmsgstr "red dog"\n'
    out, _ = translated(tmp_path / "a.po", text)
    assert (forms(out), "Language: ha" in out.read_text()) == ("ja kare", True)


def test_the_declared_charset_is_read(tmp_path):
    text = HEADER.replace("UTF-8", "ISO-8859-1") + 'msgid "café"\nmsgstr ""\n'
    out, _ = translated(tmp_path / "a.po", text.encode("latin-1"), review=each_line(str.upper))
    assert forms(out) == "CAFÉ"


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext is not installed")
@pytest.mark.parametrize("language", ["ha", "ar", "ru", "ja"])
@pytest.mark.parametrize("then", [str, losing_stand_ins])
def test_gettext_accepts_the_result(tmp_path, language, then):
    odd = '#, c-format\nmsgid "red % d dog %\'d old %p %%\\a"\nmsgstr ""\n'
    text = "\n".join([PO, PLURAL.format("one bird"), odd])
    out, _ = translated(tmp_path / "a.pot", text, then, direction=Direction(("en", language)))
    subprocess.run(["msgfmt", "-c", "--use-fuzzy", out, "-o", tmp_path / "a.mo"], check=True)


def test_a_catalogue_with_no_header_gets_one(tmp_path):
    out, _ = translated(tmp_path / "a.pot", 'msgid "dog"\nmsgstr ""\n')
    _, message = catalogue = read_po(io.BytesIO(out.read_bytes()), abort_invalid=True)
    assert (str(catalogue.locale), message.string, message.fuzzy) == ("ha", "kare", True)
