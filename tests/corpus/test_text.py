from collections import Counter

import pytest

from teachback.corpus.normalisation import matching_key, normalise
from teachback.corpus.samples import sample, shard_range
from teachback.corpus.sources.cldr import generate_phrases
from teachback.errors import UserError


def test_both_spellings_of_a_bengali_letter_become_one():
    assert normalise("\u09df") == normalise("\u09af\u09bc")


def test_what_cannot_be_seen_is_removed():
    assert normalise("\ufeff\x1b[32mina\x1b[0m\xa0 kwana\x00") == "ina kwana"


def test_matching_ignores_case_spacing_and_punctuation_but_not_marks():
    assert matching_key("Ina  kwana?") == matching_key("ina kwana")
    assert len(set(map(matching_key, ["काम", "कम", "कमी", "igbá", "ìgbà"]))) == 5


def test_a_sample_has_its_size_and_favours_no_position():
    samples = [list(sample(range(10), 10, 3, seed)) for seed in range(3000)]
    assert set(map(len, samples)) == {3}
    counts = Counter(item for each in samples for item in each)
    assert [counts[item] / 3000 for item in range(10)] == pytest.approx([0.3] * 10, abs=0.03)


@pytest.mark.parametrize(("total", "shards"), [(10, 3), (2, 5), (0, 2)])
def test_shards_cover_every_line_once(total, shards):
    lines = [line for shard in range(shards) for line in shard_range(total, shard, shards)]
    assert lines == list(range(total))


def test_generated_phrases_say_the_same_in_both_languages():
    rows = list(generate_phrases(["en", "de"], "train", 300))
    about_france = [("France" in english, "Frankreich" in german) for english, german in rows]
    assert set(about_france) == {(True, True), (False, False)}


def test_a_language_that_cldr_lacks_is_refused():
    with pytest.raises(UserError, match="'qqq'"):
        list(generate_phrases(["qqq"], "train", 1))
