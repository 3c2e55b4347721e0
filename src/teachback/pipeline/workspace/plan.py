"""Brings the workspace's generated files up to date, and says what would run and why."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from teachback.config.schema import Config
from teachback.events import Events
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.dvc.repo import open_repo
from teachback.pipeline.graph import CHECK, PUBLISH, Graph, Stage
from teachback.pipeline.workspace.check import blockers, write_jobs
from teachback.pipeline.workspace.files import require_workspace, write_generated_files
from teachback.pipeline.workspace.kept import PlannedJobs
from teachback.stages.record import JobSpec, read_record

_KEEP = "`teachback keep` keeps the earlier results"


@dataclass(frozen=True)
class Plan:
    stale: dict[str, str]  # the stage, and why
    downstream: list[str]  # these run only if what they read turns out different
    current: list[str]
    is_settled: bool  # the last run was of these very settings, and nothing has changed since


def make_plan(config: Config, graph: Graph, events: Events) -> Plan:
    require_workspace()
    with open_repo() as repo:
        repo.require_idle()
        repo.cache.repair(lock := Lock(), events)
        specs = write_jobs(config, graph, events, lock)
        write_generated_files(graph)
        for blocker in (found := blockers(config, graph)):
            events.warn(blocker)
        status = repo.changes([CHECK, *graph.stages, PUBLISH])

    jobs = PlannedJobs()
    refused = [x for x in graph.stages if not status[x] and jobs.refuses_output_of(x)]
    plan = Plan({}, [], [], is_settled=not (found or refused or any(status.values())))
    for name, stage in graph.stages.items():
        if name in refused:
            plan.stale[name] = "other code made its result"
        elif status[name] and jobs.is_kept(name):  # it is restored, unless its inputs differ
            plan.downstream.append(name)
        elif status[name]:
            plan.stale[name] = "; ".join(_reasons(stage, specs[name], status[name]))
        elif all(parent in plan.current for parent in graph.parents(stage)):
            plan.current.append(name)
        else:
            plan.downstream.append(name)
    return plan


def _reasons(stage: Stage, spec: JobSpec, changes: list[Any]) -> list[str]:
    try:
        last = read_record(stage.record)
    except (OSError, ValueError):
        return ["no result here yet"]
    reasons = list(_differences(last.values, spec.values, []))
    if last.version != spec.version:
        upgrade = f"{spec.kind} went from version {last.version} to {spec.version}"
        reasons.append(f"{upgrade}: {stage.job.kind.change}; {_KEEP}")
    elif last.code != spec.code:
        reasons.append(f"the code that {spec.kind} runs was edited; {_KEEP}")
    if last.sources != spec.sources:
        reasons.append("its source changed")
    return reasons or [
        f"{path} is {state}" if isinstance(state, str) else "dvc.lock has another job for it"
        for change in changes
        if isinstance(change, dict)
        for paths in change.values()
        for path, state in paths.items()
    ]


def _differences(old: Any, new: Any, path: list[str]) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), [*path, key])
    elif old != new:
        values = f"{old} -> {new}"
        yield f"{'.'.join(path)}: {values}" if "/" not in values else f"{'.'.join(path)} changed"
