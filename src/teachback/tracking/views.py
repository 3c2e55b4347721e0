"""Saved views of MLflow's table of runs, which otherwise shows no metric.

Their format is internal to MLflow's UI, so a test looks at them in a browser.
"""

import json
from dataclasses import dataclass

from teachback.config.schema import Config
from teachback.tracking.project import Experiment, Project
from teachback.tracking.runs.scoreboard import AVERAGE, metric_name


@dataclass(frozen=True)
class View:
    title: str
    experiment: Experiment
    set_name: str
    metric: str | None  # None is the one that selection uses
    params: tuple[str, ...] = ()


VIEWS = {
    "bleu": View("Test BLEU", "scores", "test", "bleu"),
    "chrf": View("Test chrF", "scores", "test", "chrf"),
    "dev": View("Dev BLEU", "scores", "dev", "bleu"),
    "sweep": View("KD sweep", "KD sweep", "dev", None, ("kd_ratio", "chosen_for")),
}


def save_views(project: Project, config: Config) -> None:
    directions = [AVERAGE, *map(str, config.data.primary_directions)]
    for key, view in VIEWS.items():
        metric = view.metric or config.selection.metric
        metrics = [f"metrics.`{metric_name(metric, each, view.set_name)}`" for each in directions]
        state = {
            "selectedColumns": [
                "attributes.`Description`",  # the label: tags would come after the last metric
                *(f"params.`{name}`" for name in view.params),
                *metrics,
            ],
            "orderByKey": metrics[0],
            "orderByAsc": False,
        }
        experiment = project.experiment(view.experiment)
        project.client.set_experiment_tag(
            experiment, f"mlflow.sharedViewState.{key}", json.dumps(state)
        )


def pages(project: Project) -> dict[str, str]:
    """What follows the server's address, by title. The first is the one to open."""

    def table(which: Experiment) -> str:
        return f"#/experiments/{project.experiment(which)}/runs?workflowType=machine_learning"

    return {
        **{
            view.title: f"{table(view.experiment)}&viewStateShareKey={key}"
            for key, view in VIEWS.items()
        },
        "Runs and curves": table("runs"),
        "Models": "#/models",
    }
