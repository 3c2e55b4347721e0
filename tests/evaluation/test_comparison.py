import numpy as np
import pytest

from teachback.evaluation.comparison import Comparison, as_csv, as_latex, as_text
from teachback.evaluation.seeds import summarise
from teachback.evaluation.significance import Resampled


def seeds(*scores):
    noise = np.random.default_rng(list(map(int, scores))).normal(size=(len(scores), 1000))
    return [Resampled(score, score + each) for score, each in zip(scores, noise, strict=True)]


SUMMARIES = list(
    summarise(
        {
            "base": {"en-ha": seeds(10, 12), "ha-en": seeds(22, 20)},
            "no_kd & 50%": {"en-ha": seeds(20, 21, 22), "ha-en": seeds(20, 21, 22)},
            "one way": {"ha-en": seeds(21)},
        }
    )
)


def test_the_mean_over_directions_is_taken_within_each_seed():
    base, variant = (each for each in SUMMARIES if each.direction == "mean")
    assert (base.mean, base.deviation, base.p_value) == (16, 0, None)
    assert (variant.gain, variant.deviation) == pytest.approx((5, 1))


def test_text_leaves_gaps_for_what_a_variant_lacks():
    row = as_text([Comparison("test", "final", "bleu", SUMMARIES)]).splitlines()[3].split()
    assert row[:5] + row[-1:] == ["one", "way", "1", "-", "21.00", "-"]


def test_latex_escapes_names_and_stars_only_what_is_significant():
    latex = as_latex([Comparison("test", "final", "bleu", SUMMARIES)])
    starred, plain = r"$21.00 \pm 1.00^{*}$", r"$21.00 \pm 1.00$"
    assert rf"no\_kd \& 50\% & 3 & {starred} & {plain} & {starred} \\" in latex
    assert r"\begin{tabular}{lrrrr}" in latex


def test_csv_keeps_a_label_as_text_and_a_loss_as_a_number():
    results = {"=cmd()": {"en-ha": seeds(12)}, "-bt": {"en-ha": seeds(10)}}
    text = as_csv([Comparison("test", "final", "bleu", list(summarise(results)))])
    first, second = (line.split(",") for line in text.splitlines()[1:])
    assert (first[3], second[3], second[8]) == ("'=cmd()", "'-bt", "-2.0")
