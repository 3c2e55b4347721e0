"""Saved views of MLflow's table of runs, which otherwise shows no metric.

Their format is internal to MLflow's UI, so a test looks at them in a browser.
"""

import json
from dataclasses import dataclass
from typing import Any

from teachback.config.schema import Config
from teachback.stages.job import Role
from teachback.tracking import tags
from teachback.tracking.project import Experiment, Project
from teachback.tracking.runs.scoreboard import AVERAGE, metric_name

_NAME_WIDTH, _SCORE_WIDTH = 280, 110  # in pixels
# Or they open by themselves, over the tables.
_PANELS_SEEN = (
    "mlflow.assistant.fab.autoOpenedOnFirstLoad_v1",
    "_mlflow_model_registry_promo_modal_dismissed_v1",
)


@dataclass(frozen=True)
class View:
    title: str
    experiment: Experiment
    set_name: str
    metric: str | None  # None is the one that selection uses
    params: tuple[str, ...] = ()


_SCORES = {
    "bleu": View("Test BLEU", "scores", "test", "bleu"),
    "chrf": View("Test chrF", "scores", "test", "chrf"),
    "dev": View("Dev BLEU", "scores", "dev", "bleu"),
    "sweep": View("KD sweep", "KD sweep", "dev", None, ("kd_ratio", "chosen_for")),
}


def save_views(project: Project, config: Config) -> None:
    for key, (title, experiment, state) in _views(config).items():
        saved = json.dumps({"name": title, "createdAt": 0, "state": json.dumps(state)})
        project.client.set_experiment_tag(
            project.experiment(experiment), f"mlflow.sharedViewState.{key}", saved
        )


def pages(project: Project, config: Config) -> dict[str, str]:
    """What follows the server's address, by title. The first is the one to open."""

    def table(which: Experiment) -> str:
        return f"#/experiments/{project.experiment(which)}/runs?workflowType=machine_learning"

    return {
        **{
            title: f"{table(experiment)}&viewStateShareKey={key}"
            for key, (title, experiment, _) in _views(config).items()
        },
        "Runs and curves": table("runs"),
        "Models": "#/models?workflowType=machine_learning",
    }


def browser_defaults(project: Project, config: Config) -> dict[str, str]:
    """For the browser's local storage: what a table shows when no saved view is named."""
    views, defaults = _views(config), dict.fromkeys(_PANELS_SEEN, "true")
    defaults["mlflow.workflowType_v1"] = json.dumps("machine_learning")  # or its menu has no Runs
    for _, experiment, state in (views["bleu"], views["sweep"]):
        page = f'ExperimentPage-["{project.experiment(experiment)}"]'
        defaults[f"MLflowLocalStorage-1.1-{page}-ReactComponentState"] = json.dumps(state)
    return defaults


def _views(config: Config) -> dict[str, tuple[str, Experiment, dict[str, Any]]]:
    views = {key: (x.title, x.experiment, _scores(x, config)) for key, x in _SCORES.items()}
    losses = _state(["metrics.`dev_loss_of_model`"], []) | {
        "searchFilter": f"tags.`{tags.ROLE}` = '{Role.TRAINING}'",
        "orderByKey": "attributes.start_time",
    }
    return views | {"training": ("Training", "runs", losses)}


def _scores(view: View, config: Config) -> dict[str, Any]:
    directions = [AVERAGE, *map(str, config.data.primary_directions)]
    metric = view.metric or config.selection.metric
    metrics = [f"metrics.`{metric_name(metric, each, view.set_name)}`" for each in directions]
    return _state(metrics, [f"params.`{name}`" for name in view.params])


def _state(metrics: list[str], params: list[str]) -> dict[str, Any]:
    name = "attributes.`Run Name`"
    return {
        "selectedColumns": [*metrics, *params],
        "columnOrder": [name, *metrics, *params, "duration"],
        "columnWidths": {name: _NAME_WIDTH} | dict.fromkeys(metrics, _SCORE_WIDTH),
        "runsHiddenMode": "SHOW_ALL",  # or the charts leave out all but the best ten
        "orderByKey": metrics[0],
        "orderByAsc": False,
    }
