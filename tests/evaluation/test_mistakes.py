from collections import Counter

import pytest

from teachback.config.languages import Direction
from teachback.corpus.scored_sets import ScoredSet
from teachback.evaluation.mistakes import Analysis, count_words
from teachback.evaluation.translations import Translated


def analysed(source, translation, *references, bitext=()):
    text = ScoredSet([source], [[each] for each in references])
    translated = Translated("dev", Direction.parse("en-zu"), text, {"final": [translation]})
    return Analysis.of(translated, Counter(bitext))


def marked(analysis, kind, text):
    return [text[slice(*span)] for span in analysis.findings["final"][0][kind].spans]


def test_a_number_counts_in_any_spelling_and_only_if_the_reference_has_it():
    source, reference = "1,500.5 kg in 2019 for 3 days", "1 500,5 kg ngo-2019 izinsuku ezintathu"
    found = analysed(source, translation := "१५००.५ kg ngo-2091 izinsuku 3", reference)

    assert found.scores("final")["missed_numbers"] == 0.5
    assert marked(found, "missed_numbers", reference) == ["2019"]
    assert marked(found, "invented_numbers", translation) == ["2091"]


def test_a_name_may_take_a_prefix_and_an_ordinary_word_is_no_name():
    source = "The mayor met Mandela and Thembu in Durban on the Monday"
    reference = "Imeya ibone uMandela noThembu eDurban ngoMsombuluko"
    found = analysed(source, "Imeya ibone noMandela eThekwini", reference)

    assert found.chances("final", "missed_names") == 3
    assert marked(found, "missed_names", reference) == ["Thembu", "Durban"]


def test_words_go_by_their_count_in_the_bitext_whatever_their_case_or_unicode_form():
    bitext = count_words(["Inja inja, inja inja inja!", "ajá ajá ajá ajá"])
    scores = analysed("a", "INJA ajá", "inja inja aja\u0301 ikati", bitext=bitext).scores("final")

    missed = [scores[f"missed_{band}_words"] for band in ("common", "rare", "unseen")]
    assert missed == [0.5, 0, 1]
    assert "missed_numbers" not in scores
    assert count_words(["我们ok。"]) == {"我": 1, "们": 1, "ok": 1}


@pytest.mark.parametrize(
    ("letters", "further", "expected"),
    [(60, 0, (0, 0)), (30, 0, (1, 0)), (100, 0, (0, 1)), (30, 35, (0, 0))],
)
def test_a_line_is_too_short_or_long_only_for_every_reference(letters, further, expected):
    scores = analysed("a", "x" * letters, "y" * 60, "z" * further).scores("final")
    assert (scores["too_short"], scores["too_long"]) == expected
    assert scores["length_ratio"] == letters / 60
