import pytest

from support.workspaces import graph_of, minimal_params
from teachback.config.languages import Pair
from teachback.corpus.folder import Portion, read_portions, read_rows, write_portions, write_rows
from teachback.errors import UserError
from teachback.evaluation.learning_curve import Measured, forecast
from teachback.stages.data.halve import Halve

ON = {"curve.enabled": True}


def curve(*scores):
    return [Measured(1000 * 2**n, chrf) for n, chrf in enumerate(scores)]


def test_a_forecast_goes_on_closing_the_same_share_of_the_distance():
    steady = curve(20, 28, 35.2, 41.68)  # a tenth at each doubling
    near, far = forecast(steady, 8000), forecast(steady, 24_000)
    assert (near.pairs, near.chrf, far.chrf) == pytest.approx((16_000, 47.512, 52.7608))
    assert 41.68 < near.low < near.chrf < near.high
    assert far.high - far.low > near.high - near.low
    with pytest.raises(UserError, match="beyond 56,000 more"):
        forecast(steady, 56_001)


def test_a_ragged_curve_promises_nothing_and_has_a_wide_range():
    found = forecast(curve(30, 22, 31, 23), 8000)
    assert found.chrf == 23
    assert found.high - found.low > 10
    assert forecast(curve(90, 99, 100, 100), 8000).high == 100


def test_a_flat_curve_may_yet_rise_only_if_its_models_are_too_weak_to_translate():
    assert forecast(curve(23, 23, 23, 23), 24_000).high == pytest.approx(33)
    assert forecast(curve(53, 53, 53, 53), 24_000).high == pytest.approx(54)


def test_the_curve_adds_stages_and_changes_only_the_report():
    before, after = (graph_of(minimal_params(changes=each)).stages for each in ({}, ON))
    assert [name for name in before if before[name] != after[name]] == ["report"]
    assert all(name.startswith("curve-") for name in after.keys() - before.keys())
    baseline, quarter = (after[x].job for x in ("baseline-ha-en", "curve-ha-en-quarter"))
    assert quarter.training.updates == baseline.training.updates / 2
    assert quarter.bitext == after["curve-bitext-en-ha-quarter"].job.out
    assert after["curve-ha-en"].job.systems[1::2] == [quarter.out, baseline.out]


def test_halving_keeps_pairs_whole_and_each_sources_weight(tmp_path, context):
    rows = [(f"en {n}", f"ha {n}") for n in range(13)]
    write_rows(whole := tmp_path / "whole", ["en", "ha"], rows)
    write_portions(whole, [Portion(lines=10), Portion(lines=3, weight=2, tag="new")])
    job = Halve(pair=Pair.parse("en-ha"), bitext=whole, seed=1, out=tmp_path / "half")
    assert job.run(context).pairs == 7
    half = list(read_rows(job.out, ["en", "ha"]))
    assert set(half[:5]) < set(rows[:10])
    assert set(half[5:]) < set(rows[10:])
    assert read_portions(job.out) == [Portion(lines=5), Portion(lines=2, weight=2, tag="new")]
