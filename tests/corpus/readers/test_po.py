import pytest

from support.reading import put, read
from teachback.errors import UserError

CATALOGUE = r"""# A comment
msgid ""
msgstr ""
"Language: de_DE\n"
"Content-Type: text/plain; charset=ISO-8859-1\n"

#: main.c:3
msgctxt "menu"
msgid "Open "
"the \"file\""
msgstr "Datei\n"
"öffnen"

#, fuzzy
msgid "Close"
msgstr "Öffnen"

msgid "Quit"
msgstr ""

msgid "one day"
msgid_plural "%d days"
msgstr[0] "ein Tag"
msgstr[1] "%d Tage"

#~ msgid "Old"
#~ msgstr "Alt"
"""
PAIRS = [('Open the "file"', "Datei öffnen"), ("one day", "ein Tag"), ("%d days", "%d Tage")]


@pytest.mark.parametrize("name", ["de.po", "download"])
def test_translated_entries_are_read_and_the_others_counted(tmp_path, name):
    path = put(tmp_path, name, CATALOGUE.replace("\n", "\r\n").encode("latin-1"))
    result = read(path, languages=["en", "de"])
    assert (result.rows, len(result.faults)) == (PAIRS, 3)
    assert read(path, languages=["de"]).rows == [pair[1:] for pair in PAIRS]


def test_of_many_plural_forms_the_last_is_taken(tmp_path):
    forms = "".join(f'msgstr[{n}] "{x}"\n' for n, x in enumerate(["день", "дня", "дней"]))
    path = put(tmp_path, "t.po", f'msgid "day"\nmsgid_plural "days"\n{forms}')
    assert read(path, languages=["en", "ru"]).rows == [("days", "дней")]


def test_a_catalogue_of_another_language_is_refused(tmp_path):
    with pytest.raises(UserError, match="has no ha: its languages are de_DE, en"):
        read(put(tmp_path, "t.po", CATALOGUE.encode("latin-1")))


def test_a_broken_catalogue_is_refused_at_its_line(tmp_path):
    with pytest.raises(UserError, match=r"t\.po .* not a valid PO file.*line 3"):
        read(put(tmp_path, "t.po", 'msgid "one"\nmsgstr "ɗaya"\nbiyu\n'))
