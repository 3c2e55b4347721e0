"""Case goes by the language, and by how the training text uses it."""

import pytest

from teachback.config.languages import Direction
from teachback.corpus.normalisation import for_training, matching_key
from teachback.translation.text.letter_case import Truecaser

CHEROKEE = "ᎣᏏᏲ ᏙᎯᏧ"


def recase(sentence, direction="en-de", usual=""):
    """With a vocabulary that has one piece for each of the `usual` words, and spells the rest."""

    def ranks(text):
        return [1] if text in usual.split() else [2] * len(text)

    return Truecaser(ranks, Direction.parse(direction)).recase(sentence)


@pytest.mark.parametrize(
    "sentence",
    [CHEROKEE, f"{CHEROKEE} NASA", f"{CHEROKEE} New York", "यह WHO है", "我在 Big Apple", "ეს NATO"],
)
def test_a_script_without_case_is_never_in_capitals_or_a_title(sentence):
    found = recase(sentence, usual="who new big")
    assert (found.text, found.restore("a small dog")) == (sentence, "a small dog")


@pytest.mark.parametrize("translation", [CHEROKEE, "გამარჯობა მეგობარო"])
@pytest.mark.parametrize("sentence", ["HELLO FRIEND", "Hello Friend"])
def test_nor_is_it_put_in_them(sentence, translation):
    assert recase(sentence, usual="friend").restore(translation) == translation


def test_cherokee_is_trained_on_as_it_is_written():
    assert for_training(CHEROKEE) == CHEROKEE
    assert matching_key(CHEROKEE) == matching_key(CHEROKEE.lower()) == CHEROKEE.replace(" ", "")


def test_capitals_are_ordinary_where_the_training_text_is_in_them():
    found = recase("HÍSW̱ḴE SIÁM", "str-en", usual="HÍSW̱ḴE SIÁM")
    assert (found.text, found.restore("Thank you")) == ("HÍSW̱ḴE SIÁM", "Thank you")


@pytest.mark.parametrize(
    ("target", "text", "capitals"),
    [
        ("tr", "iki ılık şişe", "İKİ ILIK ŞİŞE"),
        ("aze_Latn", "iki", "İKİ"),
        ("de", "in Maßen", "IN MASSEN"),
        ("el", "καλή μέρα, café", "ΚΑΛΗ ΜΕΡΑ, CAFÉ"),
    ],
)
def test_capitals_are_those_of_the_target_language(target, text, capitals):
    assert recase("GOOD DAY", f"en-{target}").restore(text) == capitals


def test_the_two_turkish_letters_stay_apart_in_the_source_and_in_titles():
    assert recase("İKİ ILIK ŞİŞE", "tr-en").text == "İki ılık şişe"
    assert recase("Good Work", "en-tr", usual="work").restore("iyi işler") == "İyi İşler"


def test_a_unit_keeps_its_case_among_capitals():
    found = recase("NEVER TAKE MORE THAN 5 µg")
    assert found.text == "Never take more than 5 µg"
    assert found.restore("nie mehr als 5 µg") == "NIE MEHR ALS 5 µg"


def test_a_sign_inside_a_word_does_not_start_another():
    assert recase("Good Work", "en-hch", usual="work").restore("m+kaka ye'wari") == "M+kaka Ye'wari"
