from statistics import fmean

import numpy as np
import pytest

from support.models import token_file
from teachback.config.models import Masking, Noise
from teachback.corpus.vocabulary import EOS, MASK
from teachback.training.data.dae import Denoising, drop_or_blank, infill, swap
from teachback.training.data.mlm import MaskedWords

SILENT = {"infill_rate": 0.0, "drop_rate": 0.0, "blank_rate": 0.0, "swap_rate": 0.0}
# Some of these words are not in the vocabulary, so they take several pieces.
SENTENCE = "red dog zebra sees quickly the old walrus and small"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def numbered(count):
    return [[100 + word] for word in range(count)]


def share_lost(words, noised):
    return fmean(1 - sum(word != [MASK] for word in each) / len(words) for each in noised)


@pytest.mark.parametrize("length", [3, 30])
def test_infilling_hides_its_rate_of_the_words_and_keeps_their_order(rng, length):
    words = numbered(length)
    noised = [infill(words, 0.3, 3.5, rng) for _ in range(2000)]
    assert share_lost(words, noised) == pytest.approx(0.3, abs=0.01)
    for each in noised:
        kept = [word for word in each if word != [MASK]]
        assert kept == sorted(kept)


def test_infilling_puts_one_mask_for_a_span_of_the_mean_length(rng):
    noised = infill(numbered(50_000), 0.3, 3.5, rng)
    assert 15_000 / noised.count([MASK]) == pytest.approx(3.5, abs=0.1)


def test_dropping_and_blanking_each_have_their_rate(rng):
    noised = drop_or_blank(numbered(50_000), 0.1, 0.2, rng)
    assert 1 - len(noised) / 50_000 == pytest.approx(0.1, abs=0.01)
    assert noised.count([MASK]) / 50_000 == pytest.approx(0.2, abs=0.01)


def test_swapping_moves_its_rate_of_the_words_no_further_than_its_distance(rng):
    moves = [
        abs(word[0] - 100 - position)
        for _ in range(1000)
        for position, word in enumerate(swap(numbered(25), 0.2, 3, rng))
    ]
    assert fmean(map(bool, moves)) == pytest.approx(0.2, abs=0.01)
    assert set(moves) == {0, 1, 2, 3}


def test_dae_rebuilds_the_sentence_under_its_language_tag(vocabulary, tmp_path, rng):
    text = token_file([SENTENCE], vocabulary, tmp_path)
    example = Denoising("en", text, vocabulary, Noise(infill_rate=0.5)).example(0, rng, 0)
    assert example.source[0] == vocabulary.language_tag("en")
    assert MASK in example.source
    assert example.target == [*text[0], EOS]


@pytest.mark.parametrize("noise", SILENT)
def test_dae_applies_each_noise_on_its_schedule(vocabulary, tmp_path, rng, noise):
    text = token_file([SENTENCE], vocabulary, tmp_path)
    stream = Denoising("en", text, vocabulary, Noise(**SILENT | {noise: [0.0, 0.9]}))
    first, last = stream.example(0, rng, progress=0), stream.example(0, rng, progress=1)
    assert first.source[1:] == first.target
    assert last.source[1:] != last.target


def test_mlm_masks_whole_words_at_its_rate(vocabulary, tmp_path, rng):
    text = token_file([SENTENCE], vocabulary, tmp_path)
    words = vocabulary.words(text[0])
    assert len(text[0]) > len(words) == 10
    stream = MaskedWords("en", text, vocabulary, Masking(mask_rate=0.25))

    masked_words = []
    for _ in range(1000):
        example = stream.example(0, rng, 0)
        tokens = iter(example.source[1:])
        for word in words:
            shown = [next(tokens) for _ in word]
            assert shown in (word, [MASK] * len(word))
            masked_words.append(shown != word)
        assert example.target == [text[0][position - 1] for position in example.masked_positions]
        assert len(example.target) == example.source.count(MASK)
    assert fmean(masked_words) == pytest.approx(0.25, abs=0.01)
