import random
import re

import pytest

from teachback.config.sources import Limits, Reading
from teachback.corpus.folder import write_lines
from teachback.corpus.sources.raw_text import RawFiles, RawSource
from teachback.errors import UserError


def bitext(lines):
    """Sentence lengths spread as in news, and translations within a fifth of them."""
    rng = random.Random(lines)
    words = [rng.lognormvariate(3, 0.5) for _ in range(lines)]
    english = ["word " * (1 + round(count)) for count in words]
    return english, ["kalma " * (1 + round(count * rng.uniform(0.8, 1.2))) for count in words]


def slipped(lines, at, by=1):
    return [*lines[: at - 1], *lines[at - 1 + by :], *lines[:by]]


@pytest.fixture
def read(tmp_path):
    def files(language, name, lines, reading):
        write_lines(tmp_path / name / f"news.{name}", lines)
        return RawFiles(folder=tmp_path / name, languages=[language], reading=reading)

    def run(english, hausa, *references, **settings):
        reading, notes = Reading(**settings), []
        source = RawSource(
            name="data.pairs.en-ha.test",
            files=[files("en", "en", english, reading), files("ha", "ha", hausa, reading)],
            limits=Limits(),
            check_sides=False,
        )
        beside = [files("ha", "ref", each, Reading()) for each in references]
        segments = source.read(tmp_path, notes.append, beside)
        return sum(each.fault != "slipped" for each in segments), notes

    return run


@pytest.mark.parametrize("lines", [10, 40, 1000, 10_020])
def test_aligned_text_is_read_whole(read, lines):
    assert read(*bitext(lines)) == (lines, [])


@pytest.mark.parametrize(
    ("lines", "at", "by"),
    [(1000, 500, 1), (1000, 1, 1), (1000, 940, 2), (1000, 300, 70), (40, 1, 1), (12_000, 9990, 1)],
)
def test_a_slip_stops_the_reading_and_is_placed(read, lines, at, by):
    english, hausa = bitext(lines)
    with pytest.raises(UserError, match=r"en-ha\.test: .*`check_alignment` to false") as error:
        read(english, slipped(hausa, at, by))
    assert abs(int(re.search(r"near news\.en, line (\d+)", str(error.value))[1]) - at) <= 10


def test_a_user_who_has_looked_can_go_on(read):
    english, hausa = bitext(1000)
    assert read(english, slipped(hausa, 500), check_alignment=False) == (1000, [])


def test_a_further_reference_with_gaps_is_checked_too(read):
    english, hausa = bitext(400)
    other = ["" if number % 10 == 5 else line for number, line in enumerate(hausa)]
    assert read(english, hausa, other) == (400, [])
    with pytest.raises(UserError, match="alignment of reference 2 slips"):
        read(english, hausa, slipped(other, 200))


@pytest.mark.parametrize("at", range(1, 261, 7))
def test_forty_lines_that_slip_and_recover_are_found_wherever_they_are(read, at):
    sides = bitext(300)
    side = sides[at % 2]
    side[at - 1 : at + 40] = slipped(side[at - 1 : at + 40], 1)
    with pytest.raises(UserError, match="slips") as error:
        read(*sides)
    assert abs(int(re.search(r"line (\d+)", str(error.value))[1]) - at) <= 5


@pytest.mark.parametrize("at", [700, 9980])  # the second is across two batches
def test_a_short_stretch_of_a_large_file_is_dropped_and_noted(read, at):
    english, hausa = bitext(12_000)
    hausa[at : at + 40] = slipped(hausa[at : at + 40], 1)
    kept, (note,) = read(english, hausa)
    assert 12_000 - kept == pytest.approx(40, abs=5)
    assert f"about {12_000 - kept} of 12,000 pairs" in note


def test_text_whose_lengths_say_nothing_is_let_through(read):
    by_length = sorted(zip(*bitext(2000), strict=True), key=lambda pair: len(pair[0]))
    assert read(*zip(*by_length, strict=True)) == (2000, [])
    rng = random.Random(1)
    word_list = [[letter * rng.randint(2, 14) for _ in range(2000)] for letter in "ab"]
    assert read(*word_list) == (2000, [])


def test_missing_translations_are_no_slip(read):
    english, hausa = bitext(1000)
    hausa[::3] = [""] * len(hausa[::3])
    assert read(english, hausa) == (1000, [])
