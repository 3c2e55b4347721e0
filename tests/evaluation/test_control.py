from teachback.evaluation.control import control_caveats, control_table
from teachback.evaluation.tables import Scoreboard

DIRECTIONS = ["en-ha", "ha-en", "xh-zu"]


def scored(*results):
    """For each direction: final's BLEU, where the control's is 20, and the p-value."""
    final = {
        direction: {"bleu": bleu, "bleu_p_control": p_value}
        for direction, (bleu, p_value) in zip(DIRECTIONS, results, strict=True)
    }
    return {"final": final, "control": {direction: {"bleu": 20} for direction in DIRECTIONS}}


def test_dev_alone_says_where_the_recipe_did_no_more_than_longer_training():
    dev = scored((23, 0.001), (20.4, 0.3), (19.5, 0.2))
    scores = Scoreboard({"dev": dev, "test": scored((18, 0.001), (25, 0.001), (25, 0.001))})

    beaten, level = control_caveats(scores, DIRECTIONS)

    assert "did not beat the control on dev in xh-zu:" in beaten
    assert "not significantly above the control on dev in ha-en:" in level
    rows = [line.split() for line in control_table(scores, DIRECTIONS).splitlines()]
    assert ["dev", "ha-en", "+0.4", "0.300"] in rows
    assert ["test", "en-ha", "-2.0", "0.001"] in rows


def test_a_significant_loss_is_called_worse():
    scores = Scoreboard({"dev": scored((23, 0.001), (23, 0.001), (15, 0.001))})
    (caveat,) = control_caveats(scores, DIRECTIONS)
    assert caveat == "final is significantly worse than the control on dev in xh-zu."


def test_a_run_without_a_control_has_no_table_and_no_caveat():
    scores = Scoreboard({"dev": {"final": {"en-ha": {"bleu": 20}}}})
    assert control_table(scores, DIRECTIONS) is None
    assert not list(control_caveats(scores, DIRECTIONS))
