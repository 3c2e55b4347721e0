"""teachback run"""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Annotated

from cyclopts import Parameter

from teachback.cli.console import Console
from teachback.cli.flags import EITHER, Label
from teachback.cli.main import main_and_exit
from teachback.cli.results.publish import publish_after_run
from teachback.cli.running.plan import show_plan
from teachback.cli.trials import choose_trials, open_trial
from teachback.config.schema import Config
from teachback.config.tracking import LABEL_VARIABLE
from teachback.config.trials import MAIN, Trial
from teachback.errors import UserError
from teachback.evaluation.tables import aligned
from teachback.files import replace_links_by_copies
from teachback.pipeline import layout
from teachback.pipeline.dvc.repo import open_repo
from teachback.pipeline.execution.scheduler import Scheduler
from teachback.pipeline.execution.smoke_test import smoke_test
from teachback.pipeline.execution.workers import Workers, gpu_shares
from teachback.pipeline.graph import CHECK, Graph
from teachback.pipeline.workspace.files import require_workspace
from teachback.pipeline.workspace.plan import make_plan
from teachback.pipeline.workspace.preflight import is_preflight_due
from teachback.planning.estimate import stage_seconds
from teachback.planning.progress import RunProgress
from teachback.stages.decode.select import Selected
from teachback.stages.job import Role
from teachback.stages.record import gather_scores, read_record, results
from teachback.stages.train.training_job import Trained
from teachback.tracking.up_to_date import is_up_to_date

_FOR_ANY_STAGE = ["teachback.cli.running.run", "teachback.cli.running.stage"]
_FOR_TRAINING = ["teachback.fairseq.engine", "teachback.training.engine", "sacrebleu"]
_FOR_TRACKING = ["teachback.tracking.runs.live", "mlflow.store.tracking.sqlalchemy_store"]


def run(
    *,
    label: Label = None,
    variants: Annotated[Sequence[str], EITHER, Parameter("--variant", metavar="NAME")] = (),
    all_variants: Annotated[bool, EITHER] = False,
    seed: int | None = None,
    until: Annotated[Sequence[str], Parameter(metavar="STAGE")] = (),
    is_smoke_test: Annotated[bool, Parameter("--smoke-test")] = False,
) -> None:
    """Plan, run what is out of date as `dvc repro` would, and print the scores.

    Args:
        variants: repeat it for several
        all_variants: the base, and each
        seed: one of training.seed (default: each in turn)
        until: a stage, or its first words, such as baseline
        is_smoke_test: try every stage briefly on a sample of the text, and keep nothing
    """
    first, *others = trials = choose_trials(variants, all_variants, seed)
    if is_smoke_test:
        if until or label:
            raise UserError(
                "--smoke-test tries every stage and keeps nothing; drop --until and --label"
            )
        _smoke_test({trial.variant: trial for trial in trials}.values())
        return
    if label:
        os.environ[LABEL_VARIABLE] = label
    for trial in trials:
        if others:
            print(f"\n== {trial} ==", flush=True)
        run_trial(trial, until, others_follow=bool(others))
        if not until:
            print("\n" + layout.SUMMARY.read_text(encoding="utf-8"))
    if others:
        print(f"\n== Back to {first}, from the cache ==", flush=True)
        run_trial(first, until, others_follow=False)

    if first != MAIN:
        print(f"The workspace now holds {first}; `teachback run` goes back to the base.")
    if until:
        print(f"Stopped after {', '.join(until)}; the same command without --until goes on.")
    elif others or first != MAIN:
        print("`teachback compare` sets the variants and their seeds side by side.")
    else:
        print(f"{layout.PAGE} has more, and `teachback ui` compares this run with others.")


def _smoke_test(trials: Iterable[Trial]) -> None:
    require_workspace()
    workers = Workers(partial(_run_stage, []), [*_FOR_ANY_STAGE, *_FOR_TRAINING])
    for trial in trials:
        config, _ = open_trial(trial, console := Console())
        stages = smoke_test(config, workers, console, partial(print, flush=True))
        print(f"All {stages} stages of {trial.variant} work on a sample. Nothing was kept.")


def run_trial(trial: Trial, until: Sequence[str], others_follow: bool) -> None:
    config, graph = open_trial(trial, console := Console())
    targets = [name for start in until for name in graph.stages_named(start)] or None
    show_plan(plan := make_plan(config, graph, console))
    asks_for_more = targets or others_follow
    if plan.is_settled and not asks_for_more and is_up_to_date(config.tracking.project_name):
        replace_links_by_copies(*layout.FOR_READING)
        return
    if is_preflight_due(config):  # in a process of its own, which gives the GPU's memory back
        preflight = [sys.executable, "-P", "-m", "teachback", "preflight"]
        if subprocess.run(preflight).returncode:
            raise UserError("this machine did not pass its preflight")
    pending = [x for x in graph.needed_for(targets or graph.stages) if x not in plan.current]
    # Later trials fork from the server that the first one starts.
    trains = others_follow or any(graph.stages[x].job.kind.role is Role.TRAINING for x in pending)
    slow_modules = _FOR_TRAINING + (_FOR_TRACKING if config.tracking.enabled else [])
    progress = _progress(config, graph, pending) if trains else None
    run_stages(config, graph, targets, slow_modules if trains else [], progress)
    if targets:
        publish_after_run(config.tracking)
        for table in _scores_so_far(config, graph, graph.needed_for(targets)):
            print(f"\n{table}")


def _progress(config: Config, graph: Graph, pending: list[str]) -> RunProgress:
    seconds = stage_seconds(config, graph, pending, may_measure=False)
    parents = {name: set(graph.parents(graph.stages[name])) for name in pending}
    return RunProgress(seconds, parents, config.runtime.stages_at_once)


def _scores_so_far(config: Config, graph: Graph, done: list[str]) -> Iterator[str]:
    """Only of stages that are now up to date: any other record may be an earlier run's."""
    records = [read_record(graph.stages[name].record) for name in done]
    if losses := [[x.stage, f"{each.dev_loss:.3f}"] for x, each in results(records, Trained)]:
        yield aligned([["model", "dev loss"], *losses])
    if choices := [f"{x.stage}: {x.job.summary(each)}" for x, each in results(records, Selected)]:
        yield "\n".join(choices)
    primary = list(map(str, config.data.primary_directions))
    for name in (scores := gather_scores(records)).sets:
        yield scores.table(name, "bleu", primary).as_text(f"{name} BLEU")


def run_stages(
    config: Config,
    graph: Graph,
    targets: list[str] | None,
    preload: Sequence[str] = (),
    progress: RunProgress | None = None,
) -> None:
    work = partial(_run_stage, graph.trial.flags)
    workers = Workers(work, [*_FOR_ANY_STAGE, *preload], gpu_shares(config.runtime))
    say = partial(print, flush=True)
    with open_repo() as repo:
        Scheduler(repo, workers, config.runtime.stages_at_once, say, progress).run(graph, targets)


def _run_stage(flags_for_check: list[str], name: str) -> None:
    main_and_exit(["stage", name, *(flags_for_check if name == CHECK else [])])
