from itertools import islice
from statistics import fmean

import pytest

from teachback.corpus.suggestions import most_useful_first, within_words


def first(count, pool, translated=()):
    return [pool[each] for each in islice(most_useful_first(pool, translated), count)]


def test_what_is_common_in_the_pool_and_rare_in_the_bitext_comes_first():
    pool = [f"{word} w{n}{word}" for n in range(40) for word in ("goat", "maize", f"once{n}")]
    assert first(1, pool, ["Goat!"] * 9)[0].startswith("maize")
    assert first(1, pool, ["Maize!"] * 9)[0].startswith("goat")


def test_a_choice_counts_against_the_lines_that_are_like_it():
    pool = [f"{word} w{n}{word}" for n in range(100) for word in ("goat", "maize", f"once{n}")]
    words = [line.split()[0] for line in first(20, pool)]
    assert words.count("goat") == words.count("maize") == 10


def test_the_choice_is_of_the_pools_usual_length():
    pool = ["goat" + "".join(f" w{n}x{k}" for k in range(n % 20)) for n in range(1000)]
    assert fmean(len(line.split()) for line in first(100, pool)) == pytest.approx(10.5, rel=0.25)


def test_every_line_comes_once():
    pool = ["one", "one two", "三四", "five " * 500]
    assert sorted(most_useful_first(pool, [])) == [0, 1, 2, 3]


def test_words_without_spaces_are_estimated_from_their_characters():
    assert list(within_words(range(3), ["我们卖了三头牛吧"] * 3, 9)) == [0, 1]
