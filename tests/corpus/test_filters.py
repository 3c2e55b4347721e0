import random

import pytest

from teachback.config.data import Filters
from teachback.corpus.filters.cleaner import SeenRows
from teachback.corpus.filters.funnel import first_fault
from teachback.corpus.filters.near_copies import with_near_copies
from teachback.corpus.filters.rules import quality_filters
from teachback.corpus.language_id.names import means


def fault(row, pair="en-ha", **settings):
    return first_fault(quality_filters(Filters(**settings), pair.split("-")), row)


@pytest.mark.parametrize(
    ("row", "reason", "switch"),
    [
        (("a" * 1501, "b" * 1501), "too long", {"max_characters": 2000}),
        (("No.", "wannan ya fi tsawo " * 3), "length ratio", {"max_length_ratio": 9.0}),
        (("Sign in here", "sign in here."), "untranslated", {"copies": False}),
        (("Press <b>Save</b>", "Danna Ajiye"), "markup", {"markup": False}),
        (('See <a href="x">this', "Duba wannan"), "markup", {"markup": False}),
        (("Good morning", "Доброе утро"), "wrong script", {"script": False}),
        (("Good morning", "اِنَا كُوَانَا"), "wrong script", {"scripts": {"ha": ["Latn", "Arab"]}}),
    ],
)
def test_each_filter_drops_its_kind_until_it_is_told_otherwise(row, reason, switch):
    assert fault(row) == reason
    assert fault(row, **switch) is None


def test_punctuation_alone_is_dropped():
    assert fault(("* * *", "wannan")) == "no words"


@pytest.mark.parametrize(
    ("pair", "row"),
    [
        ("en-ha", ("No.", "Lalle ba haka ba.")),
        ("en-ha", ("COVID-19", "COVID-19")),
        ("en-ha", ("if a < b and c > d, R&D", "idan <BT> </s> <a name> ɗaya")),
        ("en-hi", ("COVID-19 is spreading", "COVID-19 तेज़ी से फैल रहा है")),
        ("en-ja", ("I drink coffee", "私はコーヒーを飲みます")),
        ("en-sr_Latn", ("Good morning", "Dobro jutro")),
        ("en-qqq", ("Good morning", "ሰላም")),
    ],
)
def test_good_text_passes(pair, row):
    assert fault(row, pair) is None


def test_english_on_the_hindi_side_is_in_the_wrong_script():
    assert fault(("Good morning", "Hello there"), "en-hi") == "wrong script"


def test_duplicates_are_found_as_a_set_would_find_them():
    rng, seen, known = random.Random(1), SeenRows(), set()
    for _ in range(60):
        rows = [(str(rng.randrange(60)), str(rng.randrange(60))) for _ in range(rng.randrange(90))]
        expected = [row not in known and not known.add(row) for row in rows]
        assert seen.add(rows) == expected


def test_a_near_copy_shares_half_of_its_runs_of_words_with_one_line():
    near, scattered = (
        "He reigned in the city eight years.",
        "one two three four five six seven eight",
    )
    training = [
        "And he reigned in the city, ten years",
        "one two three four",
        "three four five six",
    ]
    assert with_near_copies([near, scattered, "He reigned"], training) == {near}
    late = [*["nothing like them"] * 50_000, *training]  # so that other processes get these
    assert with_near_copies([near, scattered], late, processes=2) == {near}


@pytest.mark.parametrize(
    ("label", "language", "is_meant"),
    [
        ("Bengali", "bn", True),
        ("বাংলা", "bn", True),
        ("isiZulu", "zu", True),
        ("ger", "de", True),
        ("iw", "he", True),
        ("swh_Latn", "sw", True),
        ("ha", "hau", True),
        ("zh-TW", "zh_Hant", True),
        ("zh-CN", "zh_Hant", False),
        ("sr-Cyrl", "sr_Latn", False),
        ("pt-PT", "pt_BR", False),
        ("Chinese (Traditional)", "zh_Hans", False),
        ("Chinese (Traditional, Taiwan)", "zh_Hant", True),
        ("Chinese (Taiwan)", "zh_Hans", False),
        ("Traditional Chinese", "zh_Hans", False),
        ("Simplified Chinese", "cmn_Hans", True),
        ("Serbian (Latin)", "sr_Cyrl", False),
        ("Portuguese (Portugal)", "pt_BR", False),
        ("Portuguese (BR)", "pt_BR", True),
        ("Hausa (revised)", "ha", True),
        ("English notes", "en", False),
        ("", "en", False),
    ],
)
def test_labels_are_matched_to_languages(label, language, is_meant):
    assert means(label, language) == is_meant
