"""teachback curve"""

from typing import Annotated

from cyclopts import Parameter, validators

from teachback.cli.console import Console
from teachback.cli.running.run import run_trial
from teachback.cli.trials import open_trial
from teachback.config.outside import REGISTRY
from teachback.config.overrides import edited
from teachback.config.params import PARAMS, load_config
from teachback.errors import UserError
from teachback.evaluation.learning_curve import forecast
from teachback.evaluation.tables import aligned
from teachback.files import write_if_changed
from teachback.pipeline import layout
from teachback.pipeline.dvc.dvc_yaml import planned_trial
from teachback.pipeline.graph import final_stage
from teachback.pipeline.recipe.curve_steps import CURVE, NOT_FROM_A_PARENT
from teachback.pipeline.workspace.plan import make_plan
from teachback.stages.evaluate.learning_curve import MEANING, LearningCurve, MeasureCurve
from teachback.stages.record import read_record, results


def curve(
    *, more: Annotated[int | None, Parameter(metavar="N", validator=validators.Number(gt=0))] = None
) -> None:
    """Train the baseline on shares of the bitext, and forecast what more pairs would add.

    Args:
        more: forecast for this many more pairs
    """
    config, graph = open_trial(trial := planned_trial(), console := Console())
    if config.baseline.init.startswith(REGISTRY):
        raise UserError(f"{NOT_FROM_A_PARENT}; set it to scratch")
    finals = set(map(final_stage, config.data.primary_directions))
    is_trained = finals.issubset(make_plan(config, graph, console).current)
    if not config.curve.enabled:
        params = edited(PARAMS.read_text(encoding="utf-8"), {"curve.enabled": True})
        write_if_changed(PARAMS, params)
        if not load_config(trial=trial).curve.enabled:
            raise UserError(f"variants.{trial.variant} sets curve.enabled to false; remove that")
        console.note(f"{PARAMS} now has curve.enabled: true, so later runs keep the curve current")
    # The report waits for the whole recipe, which nobody should start by asking for a curve.
    run_trial(trial, until=[] if is_trained else [CURVE], others_follow=False)

    records = map(read_record, open_trial(trial, console)[1].records_of(MeasureCurve))
    for _, found in results(records, LearningCurve):
        forecasts = [forecast(found.measured, more)] if more else found.forecasts
        print(f"\n{aligned(found.table(forecasts))}")
    drawn = "draws the curve" if is_trained else "will draw the curve after `teachback run`"
    print(f"\n{MEANING}\n{layout.PAGE} {drawn}.")
