"""teachback stage: what each stage of dvc.yaml calls. Each imports only what it needs."""

import os

from teachback.cli.console import Console
from teachback.config.trials import BASE, Trial
from teachback.files import replace_links_by_copies
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.execution.runner import read_job_spec, run_stage
from teachback.pipeline.execution.times import timed
from teachback.pipeline.graph import CHECK, PUBLISH
from teachback.pipeline.workspace.kept import require_results_of_this_code
from teachback.pipeline.workspace.machine import read_machine, workspace_of_experiment
from teachback.stages.job import Role
from teachback.tracking.local_store import is_local
from teachback.tracking.up_to_date import is_up_to_date


def stage(name: str, /, *, variant: str = BASE, seed: int | None = None) -> None:
    if name == CHECK:
        _check(Trial(variant=variant, seed=seed))
    elif name == PUBLISH:
        _publish()
    else:
        with timed(name):
            _run(name)


def _check(trial: Trial) -> None:
    from teachback.cli.trials import open_trial
    from teachback.history.archive import Archive
    from teachback.history.retention import retain_new_runs
    from teachback.pipeline.dvc.cache import open_cache
    from teachback.pipeline.execution.reuse import reusable_entries
    from teachback.pipeline.workspace.check import check

    console, lock = Console(CHECK), Lock()
    with open_cache() as cache:
        cache.repair(lock, console)
        check(*open_trial(trial, console), console, lock)
        cache.remember(reusable_entries())
    _refuse_other_code_under_dvc(lock)
    (archive := Archive(lock)).store_before_new_jobs()
    retain_new_runs(archive)


def _publish() -> None:
    _refuse_other_code_under_dvc(Lock())  # which it may have restored since `check`
    replace_links_by_copies(*layout.FOR_READING)
    tracking = read_machine().tracking
    if not is_up_to_date(tracking.project_name):
        from teachback.cli.results.publish import publish_after_run

        publish_after_run(tracking)


def _refuse_other_code_under_dvc(lock: Lock) -> None:
    if "DVC_STAGE" in os.environ:
        require_results_of_this_code(lock)


def _run(name: str) -> None:
    spec, machine = read_job_spec(name), read_machine()
    console = Console(name, bars=machine.runtime.stages_at_once == 1)
    # A temporary copy has no store of its own. Its curves are published when it ends.
    has_no_store = is_local() and workspace_of_experiment()
    if spec.role is not Role.TRAINING or not machine.tracking.enabled or has_no_store:
        run_stage(name, console)
        return
    from teachback.tracking.runs.live import tracked

    with tracked(machine.tracking.project_name, spec, console) as events:
        run_stage(name, events)
