import re

from teachback.evaluation.report.charts import line_chart
from teachback.evaluation.report.page import Page
from teachback.evaluation.tables import Sweep


def test_the_sweep_has_a_row_for_each_ratio_that_any_direction_tried():
    """An outside teacher may distil one direction, which leaves the other with the ratio 0."""
    sweeps = [
        Sweep("en-ha", "bleu", {1.0: 21.5, 2.0: 21.2}, chosen=1.0),
        Sweep("ha-en", "bleu", {0.0: 24.0}, chosen=0.0),
    ]
    chart = line_chart("dev BLEU", {x.direction: sorted(x.dev_scores.items()) for x in sweeps})
    empty = {key: {} for key in ["tables", "choices", "funnels", "samples"]}
    empty |= dict.fromkeys(["caveats", "gains", "curves", "signatures"], ())

    html = Page(**empty, gains_on="test", sweeps=sweeps, sweep_chart=chart).as_html()

    rows = re.findall(r"<tr><th>(\d)</th>\s*<td.*?>(.*?)</td><td.*?>(.*?)</td>", html)
    assert rows == [("0", "", "24.0"), ("1", "21.5", ""), ("2", "21.2", "")]
