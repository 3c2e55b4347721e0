import re

import pytest

from teachback.config.languages import Direction
from teachback.evaluation.report.blocks import Fold, Grid, Quote, Section, line_chart
from teachback.evaluation.report.lineage import Box, DrawnStage, lay_out
from teachback.evaluation.report.page import Page
from teachback.evaluation.report.verdicts import verdict
from teachback.evaluation.tables import Scoreboard, Sweep


def page(**parts):
    empty = {key: {} for key in ["tables", "choices", "funnels", "samples", "lineages"]}
    empty |= dict.fromkeys(["verdicts", "caveats", "gains", "curves", "signatures"], ())
    empty |= {"histograms": (), "sweeps": (), "sweep_chart": None}
    return Page(**empty | parts, trial="base", gains_on="test").as_html()


def test_a_section_draws_each_kind_of_block_and_its_text_stays_text():
    texts = {"reference": "a <b> c"}
    quote = Quote("line 1", Direction.parse("en-ha"), "<i>", texts, {"reference": [(2, 5)]})
    inner = [Grid(["", "final"], [["<u>", "3%"]]), line_chart("curve", {"x": [(0, 1)]}), quote]

    html = page(sections=[Section("Own part", ["<s>", Fold("More", inner)])])

    assert '<a href="#own-part">Own part</a>' in html
    assert '<h2 id="own-part">' in html
    for drawn in ["&lt;s&gt;", "&lt;u&gt;</bdi></th><td>3%", 'id="chart-curve"', "&lt;i&gt;"]:
        assert drawn in html
    assert "a <mark>&lt;b&gt;</mark> c" in html


def test_the_sweep_has_a_row_for_each_ratio_that_any_direction_tried():
    """An outside teacher may distil one direction, which leaves the other with the ratio 0."""
    sweeps = [
        Sweep("en-ha", "bleu", {1.0: 21.5, 2.0: 21.2}, chosen=1.0),
        Sweep("ha-en", "bleu", {0.0: 24.0}, chosen=0.0),
    ]
    chart = line_chart("dev BLEU", {x.direction: sorted(x.dev_scores.items()) for x in sweeps})

    html = page(sweeps=sweeps, sweep_chart=chart)

    rows = re.findall(r"<tr><th>(\d)</th>\s*<td.*?>(.*?)</td><td.*?>(.*?)</td>", html)
    assert rows == [("0", "", "24.0"), ("1", "21.5", ""), ("2", "21.2", "")]


def test_a_generation_that_is_too_wide_for_the_page_takes_several_rows():
    texts = {f"prepare-{number}": DrawnStage("data", [], "") for number in range(11)}
    picture = lay_out(texts | {"final": DrawnStage("training", list(texts), "")}, columns=6)

    *above, final = picture.boxes.values()
    assert picture.width < 7 * Box.width
    assert len(set(above)) == 11
    assert all(0 < box.x < picture.width and box.y < final.y for box in above)


@pytest.mark.parametrize(
    ("shipped", "bleu", "p_baseline", "p_control", "words"),
    [
        ("student", 30, 0.001, 0.001, "The recipe paid"),
        ("student", 30, 0.001, 0.4, "The gain may be only longer training"),
        ("control", 22, 0.001, 1, "The recipe did not pay: nothing beat the control"),
        ("student", 19, 0.2, 0.2, "The recipe gave no significant gain"),
        ("student", 15, 0.001, 0.2, "The result is worse than the baseline"),
        ("student", 21, 0.001, 0.001, "The result is worse than the control"),
        ("student", 15, 0.001, 0.001, "The result is worse than the baseline and the control"),
        ("baseline", 20, 1, 0.001, "The result is worse than the control"),
        ("baseline", 20, 1, 0.2, "The recipe did not pay: nothing beat the baseline"),
        ("student", 1, 0.001, 0.001, "The result is not fit to ship"),
    ],
)
def test_the_verdict_follows_the_gains_and_their_significance(
    shipped, bleu, p_baseline, p_control, words
):
    rows = {"copy": 2, "baseline": 20, "control": 22, "final": bleu}
    systems = {name: {"en-ha": {"bleu": x, "chrf": x}} for name, x in rows.items()}
    systems["final"]["en-ha"] |= {"bleu_p_baseline": p_baseline, "bleu_p_control": p_control}

    found = verdict(Scoreboard({"dev": systems, "test": systems}), "en-ha", shipped, bar={})

    assert (found.words, found.has_paid) == (words, words == "The recipe paid")
    assert f"{abs(bleu - 20):.1f} {'above' if bleu >= 20 else 'below'} the baseline" in str(found)
