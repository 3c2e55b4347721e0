"""Brings the workspace's generated files up to date, and says what would run and why."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from teachback.config.schema import Config
from teachback.events import Events
from teachback.pipeline.check import blockers, write_jobs
from teachback.pipeline.graph import Graph, Stage
from teachback.pipeline.ledger import open_ledger
from teachback.pipeline.workspace import write_generated_files
from teachback.stages.record import Order, read_record


@dataclass(frozen=True)
class Plan:
    stale: dict[str, str]  # the stage, and why
    downstream: list[str]  # these run only if what they read turns out different
    current: list[str]


def make_plan(config: Config, graph: Graph, events: Events) -> Plan:
    orders = write_jobs(config, graph, events)
    write_generated_files(graph)
    for blocker in blockers(config, graph):
        events.warn(blocker)
    with open_ledger() as ledger:
        status = {name: ledger.changes(name) for name in graph.stages}

    plan = Plan({}, [], [])
    for name, stage in graph.stages.items():
        if status[name]:
            plan.stale[name] = "; ".join(_reasons(stage, orders[name], status[name]))
        elif all(parent in plan.current for parent in graph.parents(stage)):
            plan.current.append(name)
        else:
            plan.downstream.append(name)
    return plan


def _reasons(stage: Stage, order: Order, changes: list[Any]) -> list[str]:
    try:
        last = read_record(stage.record)
    except (OSError, ValueError):
        return ["no result here yet"]
    reasons = list(_differences(last.job, order.job, []))
    if last.code != order.code:
        reasons.append("its code changed")
    if last.sources != order.sources:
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
