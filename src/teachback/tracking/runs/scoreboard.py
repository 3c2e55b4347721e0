"""Scores, laid out for MLflow's table of runs: a row for each system, and one for each KD ratio."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from mlflow.entities import RunInfo

from teachback.corpus.scored_sets import MAIN_TEST_SET
from teachback.evaluation.metrics import COLUMNS, FAULTS, MEASURES, Scores
from teachback.history.run import Run
from teachback.pipeline.graph import FINAL
from teachback.stages.record import Record, gather_scores
from teachback.stages.train.student import kd_sweeps
from teachback.tracking import tags
from teachback.tracking.project import Experiment, Project
from teachback.tracking.runs.entries import (
    as_metrics,
    link,
    log_values,
    milliseconds,
    set_params,
    set_tags,
)
from teachback.tracking.user_edits import unless_edited

AVERAGE = "avg"
_HEADLINE = (FINAL, "baseline")
_AVERAGED = COLUMNS | MEASURES | FAULTS


@dataclass(frozen=True)
class _Row:
    name: str
    params: dict[str, Any]
    metrics: dict[str, Any]


def log_scores(project: Project, run: Run, parent: RunInfo, records: Sequence[Record]) -> None:
    primary = list(map(str, run.primary_directions))
    _log_rows(project, "scores", run, parent, _system_rows(records, primary))
    _log_rows(project, "KD sweep", run, parent, _sweep_rows(records, primary))


def metric_name(metric: str, direction: str, set_name: str = MAIN_TEST_SET) -> str:
    return f"{set_name}/{metric}/{direction}".removeprefix(f"{MAIN_TEST_SET}/")


def _system_rows(records: Sequence[Record], primary: list[str]) -> Iterator[_Row]:
    rows: dict[str, _Row] = {}
    for set_name, systems in gather_scores(records).stored.items():
        for system, cells in systems.items():
            row = rows.setdefault(system, _Row(system, {"system": system}, {}))
            row.metrics.update(_metrics(cells, primary, set_name))
            for direction, cell in cells.items():
                for key in (key for key in cell if key.endswith("_signature")):
                    row.params[metric_name(key, direction, set_name)] = cell[key]
    yield from rows.values()


def _sweep_rows(records: Sequence[Record], primary: list[str]) -> Iterator[_Row]:
    by_ratio: dict[float, dict[str, Scores]] = defaultdict(dict)
    sweeps = list(kd_sweeps(records))
    for sweep in sweeps:
        for ratio, score in sweep.dev_scores.items():
            by_ratio[ratio][sweep.direction] = {sweep.metric: score}
    for ratio, cells in by_ratio.items():
        chosen = ", ".join(sweep.direction for sweep in sweeps if sweep.chosen == ratio)
        params = {"kd_ratio": ratio, "chosen_for": chosen or "none"}
        yield _Row(f"KD ratio {ratio:g}", params, _metrics(cells, primary, "dev"))


def _metrics(cells: Mapping[str, Scores], primary: list[str], set_name: str) -> dict[str, Any]:
    metrics = {
        metric_name(key, direction, set_name): value
        for direction, cell in cells.items()
        for key, value in cell.items()
    }
    for key in _AVERAGED:
        if all(key in cells.get(each, {}) for each in primary):
            metrics[metric_name(key, AVERAGE, set_name)] = fmean(cells[x][key] for x in primary)
    return metrics


def _log_rows(
    project: Project, which: Experiment, run: Run, parent: RunInfo, rows: Iterator[_Row]
) -> None:
    """Each has its run's settings too, so that MLflow's comparison shows what differed."""
    client, time = project.client, milliseconds(run.about.date)
    known = {
        each.data.tags.get(tags.KEY) or each.info.run_name.partition(" · ")[0]: each
        for each in project.runs(which, {tags.RUN: run.id})
    }
    for row in rows:
        start = time if row.name == FINAL else time - 1  # so that it heads its run's rows
        own = known.get(row.name) or client.create_run(
            project.experiment(which), start, {tags.RUN: run.id, tags.KEY: row.name}, row.name
        )
        if own.info.lifecycle_stage != "active":
            continue
        held, run_id = own.data.tags, own.info.run_id
        texts = {
            tags.NAME: f"{row.name} · {run.about.label}",
            tags.LABEL: run.title,
            tags.NOTE: f"From {link(f'run {run.id}', parent)}, which has the report.",
        }
        changes = unless_edited(held, texts, [row.name, held.get(tags.LABEL, "")])
        found_by = {tags.KEY: row.name} | ({tags.HEADLINE: "true"} if row.name in _HEADLINE else {})
        set_tags(client, run_id, changes | found_by)
        set_params(client, own, row.params | {"variant": run.lock.trial.variant} | run.settings)
        metrics = {key: _rounded(value) for key, value in row.metrics.items()}
        if own.info.status != "FINISHED":
            log_values(client, run_id, metrics=as_metrics(metrics, time))
            client.set_terminated(run_id, end_time=time)
        else:  # 0.1.0 did not round
            changed = (
                x for x in as_metrics(metrics, time + 1) if own.data.metrics.get(x.key) != x.value
            )
            log_values(client, run_id, metrics=changed)


def _rounded(value: Any) -> Any:
    """MLflow shows every digit that it is given. Shares and p-values need more than scores do."""
    return round(value, 2 if abs(value) >= 1 else 4) if isinstance(value, float) else value
