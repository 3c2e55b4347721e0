import re
from types import SimpleNamespace

from support.tracking import on_own_store_only
from support.workspaces import facts, stages_run
from teachback.pipeline import layout
from teachback.stages.evaluate.learning_curve import curve_section
from teachback.stages.record import read_record


@on_own_store_only
def test_a_curve_trains_only_baselines_is_cached_and_is_drawn(new_workspace, tmp_path):
    workspace = new_workspace(tmp_path, **{"training.updates": 20, "language_id.default": "none"})
    ran = stages_run(workspace.call("teachback", "curve"))
    assert {"baseline-en-ha", "curve-en-ha-eighth", "curve-en-ha"} <= ran
    assert "multilingual-mt-dae" not in ran

    found = facts(tmp_path, "curve-en-ha")
    measured = {each["pairs"]: each["chrf"] for each in found["measured"]}
    assert list(measured) == [25, 50, 99, facts(tmp_path, "prepare-en-ha")["kept"]]
    (run,) = workspace.runs(name="curve-en-ha")
    logged = workspace.client.get_metric_history(run.info.run_id, "dev_chrf")
    assert {each.step: each.value for each in logged} == measured
    assert run.data.metrics["forecast_high"] == found["forecasts"][-1]["high"]

    record = read_record(tmp_path / layout.record_file("curve-en-ha"))
    _, chart, table = curve_section(SimpleNamespace(records=[record])).blocks
    assert len(chart.lines["dev chrF"]) == len(chart.lines["forecast low"]) == 4
    assert table.rows[0] == ["25", f"{measured[25]:.1f}", "measured"]

    again = workspace.teachback("curve", "--more", "77")
    assert not stages_run(again)
    assert re.search(r"77 more +[\d.]+ +[\d.]+ to [\d.]+", again)
