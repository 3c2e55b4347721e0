"""Saved views of MLflow's table of runs, which otherwise shows no metric.

Their columns come from the rows that are published, never from params.yaml, which may have changed.
Their format is internal to MLflow's UI, so a test looks at them in a browser.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mlflow.entities import Run

from teachback.corpus.scored_sets import DEV, MAIN_TEST_SET
from teachback.evaluation.metrics import MEASURES
from teachback.pipeline.graph import FINAL
from teachback.stages.job import Role
from teachback.tracking import tags
from teachback.tracking.project import Experiment, Project
from teachback.tracking.runs.scoreboard import AVERAGE, metric_name

# In pixels. The table is what a screen of 1,366 has left for the name and our columns.
_TABLE_WIDTH, _NARROWEST_NAME, _WIDEST_NAME = 886, 200, 400
_LETTER_WIDTH, _PADDING = 7, 27  # of a heading
_NAME = "attributes.`Run Name`"
_NEWEST_FIRST = {"orderByKey": "attributes.start_time"}
# Or they open by themselves, over the tables.
_PANELS_SEEN = (
    "mlflow.assistant.fab.autoOpenedOnFirstLoad_v1",
    "_mlflow_model_registry_promo_modal_dismissed_v1",
)


@dataclass(frozen=True)
class View:
    title: str
    experiment: Experiment
    state: dict[str, Any]


def published_views(project: Project) -> dict[str, View]:
    """By their keys. The first is the one to open."""
    rows = project.runs("scores", {tags.HEADLINE: "true"})
    rows = [each for each in rows if each.data.tags.get(tags.KEY) == FINAL] or rows
    bleu, chrf = (_columns(rows, MAIN_TEST_SET, metric) for metric in ("bleu", "chrf"))
    dev, sweeps = _columns(rows, DEV, "bleu"), project.runs("KD sweep")
    sweep = [column for metric in MEASURES for column in _columns(sweeps, DEV, metric)]
    headline = {"searchFilter": f"tags.`{tags.HEADLINE}` = 'true'"} | _NEWEST_FIRST
    training = {"searchFilter": f"tags.`{tags.ROLE}` = '{Role.TRAINING}'"} | _NEWEST_FIRST
    return {
        "results": View("Results", "scores", _state(bleu or dev) | headline),
        "bleu": View("Test BLEU", "scores", _state(bleu)),
        "chrf": View("Test chrF", "scores", _state(chrf)),
        "dev": View("Dev BLEU", "scores", _state(dev)),
        "sweep": View("KD sweep", "KD sweep", _state(sweep, ["kd_ratio", "chosen_for"])),
        "training": View("Training", "runs", _state(["dev_loss_of_model"]) | training),
    }


def save_views(project: Project) -> None:
    for key, view in published_views(project).items():
        saved = json.dumps({"name": view.title, "createdAt": 0, "state": json.dumps(view.state)})
        project.client.set_experiment_tag(
            project.experiment(view.experiment), f"mlflow.sharedViewState.{key}", saved
        )


def pages(project: Project, views: dict[str, View]) -> dict[str, str]:
    """What follows the server's address, by title."""

    def table(which: Experiment) -> str:
        return f"#/experiments/{project.experiment(which)}/runs?workflowType=machine_learning"

    return {
        **{x.title: f"{table(x.experiment)}&viewStateShareKey={key}" for key, x in views.items()},
        "Runs and curves": table("runs"),
        "Models": "#/models?workflowType=machine_learning",
    }


def browser_defaults(project: Project, views: dict[str, View]) -> dict[str, str]:
    """For the browser's local storage: what a table shows when no saved view is named."""
    defaults = dict.fromkeys(_PANELS_SEEN, "true")
    defaults["mlflow.workflowType_v1"] = json.dumps("machine_learning")  # or its menu has no Runs
    for view in (views["bleu"], views["sweep"]):
        page = f'ExperimentPage-["{project.experiment(view.experiment)}"]'
        defaults[f"MLflowLocalStorage-1.1-{page}-ReactComponentState"] = json.dumps(view.state)
    return defaults


def _columns(rows: Sequence[Run], set_name: str, metric: str) -> list[str]:
    """Those that any row has: the mean, and then each direction beside its reverse."""
    start = metric_name(metric, "", set_name)
    keys = {key for x in rows if x.info.lifecycle_stage == "active" for key in x.data.metrics}
    directions = sorted(key.removeprefix(start) for key in keys if key.startswith(start))
    directions.sort(key=lambda each: (each != AVERAGE, sorted(each.split("-"))))
    return [start + each for each in directions]


def _state(metric_names: Sequence[str], param_names: Sequence[str] = ()) -> dict[str, Any]:
    metrics = [f"metrics.`{name}`" for name in metric_names]
    params = [f"params.`{name}`" for name in param_names]
    width = _PADDING + _LETTER_WIDTH * max(map(len, metric_names), default=0)
    left = _TABLE_WIDTH - width * len(metrics + params)
    widths = {_NAME: min(max(left, _NARROWEST_NAME), _WIDEST_NAME)}
    return {
        "selectedColumns": [*metrics, *params],
        "columnOrder": [_NAME, *metrics, *params, "duration"],
        "columnWidths": widths | dict.fromkeys(metrics, width),
        "runsHiddenMode": "SHOW_ALL",  # or the charts leave out all but the best ten
        "orderByAsc": False,
    } | ({"orderByKey": metrics[0]} if metrics else _NEWEST_FIRST)
