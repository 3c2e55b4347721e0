import pytest

from teachback.config.scoring import Scoring
from teachback.evaluation.tables import Scoreboard
from teachback.evaluation.usability import is_judged, objections, why_unusable

SOUND = {"bleu": 12.0, "chrf": 40.0, "looping": 0.02, "empty": 0.0, "off_target": 0.01}
COPY = SOUND | {"bleu": 2.0, "chrf": 14.0, "off_target": 1.0}


def scores(own, copy=COPY, set_name="dev"):
    return Scoreboard({set_name: {"copy": {"en-ha": copy}, "final": {"en-ha": SOUND | own}}})


@pytest.mark.parametrize(
    ("own", "reason"),
    [
        ({"bleu": 1.0}, "does not beat copying the source (BLEU 1.0 against 2.0"),
        ({"chrf": 14.0}, "chrF 14.0 against 14.0"),
        ({"looping": 0.3}, "30% of its lines loop"),
        ({"empty": 0.5}, "50% of its lines are empty"),
        ({"off_target": 0.9}, "90% of its lines are in another language"),
    ],
)
def test_each_fault_makes_a_system_unusable(own, reason):
    (verdict,) = objections(scores(own), "final", ["en-ha"], bar={})
    assert verdict.startswith("final en-ha is unusable")
    assert reason in verdict


def test_the_identifiers_own_mistakes_and_a_bleu_of_zero_for_all_do_not_count():
    close_languages = {"off_target": 0.35, "off_target_of_references": 0.3}
    assert not why_unusable(scores(close_languages), "final", "en-ha")
    assert not why_unusable(scores({"bleu": 0.0}, COPY | {"bleu": 0.0}), "final", "en-ha")


def test_a_test_set_decides_nothing():
    on_test = scores({"looping": 1.0}, set_name="test")
    assert not is_judged(on_test, "final", "en-ha")
    on_both = Scoreboard(on_test.stored | scores({}).stored)
    assert is_judged(on_both, "final", "en-ha")
    assert not why_unusable(on_both, "final", "en-ha")


@pytest.mark.parametrize(
    ("bar", "reason"),
    [
        ({"chrf": 40, "looping": 0.02, "bleu": {"ha-en": 99}}, None),
        ({"chrf": 40.1}, "its chrf is 40.00, under 40.1"),
        ({"looping": {"en-ha": 0.01}}, "its looping is 0.0200, over 0.01"),
        ({"missed_names": 0.5}, "its missed_names has not been measured"),
    ],
)
def test_a_bar_is_a_floor_for_a_score_and_a_ceiling_for_a_fault_on_dev(bar, reason):
    on_test = scores({"chrf": 99.0, "looping": 0.9, "missed_names": 0.0}, set_name="test")
    both = Scoreboard(on_test.stored | scores({}).stored)

    found = list(objections(both, "final", ["en-ha"], Scoring(bar=bar).bar))

    assert found == ([f"final en-ha misses scoring.bar: on dev, {reason}."] if reason else [])
