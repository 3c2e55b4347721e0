"""teachback run"""

import os
import subprocess
import sys
from collections.abc import Sequence
from functools import partial

from teachback.cli.console import Console
from teachback.cli.main import main_and_exit
from teachback.cli.plan import show_plan
from teachback.config.loading import load_config
from teachback.config.schema import Config
from teachback.config.tracking import LABEL_VARIABLE
from teachback.pipeline import layout
from teachback.pipeline.graph import Graph
from teachback.pipeline.ledger import open_ledger
from teachback.pipeline.plan import Plan, make_plan
from teachback.pipeline.preflight import is_preflight_due
from teachback.pipeline.recipe import build_graph
from teachback.pipeline.scheduler import Scheduler
from teachback.pipeline.workers import Workers
from teachback.stages.training_job import TrainingJob

_FOR_ANY_STAGE = ["teachback.cli.run", "teachback.cli.stage"]
_FOR_TRAINING = ["teachback.fairseq.engine", "teachback.training.engine", "sacrebleu"]
_FOR_TRACKING = ["teachback.tracking.live", "mlflow.store.tracking.sqlalchemy_store"]


def run(label: str | None) -> int:
    show_plan(plan := make_plan(Console()))
    graph = build_graph(config := load_config())
    # In a process of its own, which gives the GPU's memory back.
    preflight = [sys.executable, "-P", "-m", "teachback", "preflight"]
    if is_preflight_due(config) and subprocess.run(preflight).returncode:
        return 1
    if label:
        os.environ[LABEL_VARIABLE] = label

    run_stages(config, graph, None, _slow_modules(config, graph, plan))
    print("\n" + layout.SUMMARY.read_text(encoding="utf-8"))
    print(f"{layout.PAGE} has more, and `teachback ui` compares this run with others.")
    return 0


def run_stages(
    config: Config, graph: Graph, targets: list[str] | None, preload: Sequence[str] = ()
) -> None:
    workers, say = Workers(_run_stage, [*_FOR_ANY_STAGE, *preload]), partial(print, flush=True)
    with open_ledger() as ledger:
        Scheduler(ledger, workers, config.runtime.stages_at_once, say).run(graph, targets)


def _run_stage(name: str) -> None:
    main_and_exit(["stage", name])


def _slow_modules(config: Config, graph: Graph, plan: Plan) -> list[str]:
    pending = (stage.job for name, stage in graph.stages.items() if name not in plan.current)
    if not any(isinstance(job, TrainingJob) for job in pending):
        return []
    return _FOR_TRAINING + _FOR_TRACKING * config.tracking.enabled
