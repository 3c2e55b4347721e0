"""Makes a cluster's run this workspace's current one."""

from contextlib import suppress

from teachback.config.loading import PARAMS, load_config, params_values
from teachback.errors import UserError
from teachback.history.archive import Archive
from teachback.history.objects import NotAtHand
from teachback.kubeflow.results import Result, Results
from teachback.pipeline import layout
from teachback.pipeline.ledger import open_ledger
from teachback.pipeline.lock import Lock
from teachback.pipeline.machine import workspace_lock
from teachback.pipeline.recipe import build_graph
from teachback.pipeline.workspace import write_generated_files

KEPT_PARAMS = PARAMS.with_name("params.before-pull.yaml")


def pull_result(result: Result, results: Results, force: bool) -> None:
    """The run that it replaces stays in history/ and in DVC's cache."""
    own = PARAMS.read_text(encoding="utf-8")
    is_same = params_values(own) == params_values(result.params)
    is_edited = not is_same and own != result.submitted_params
    if not force:
        _require_no_edits(is_edited)
    with suppress(NotAtHand):  # then there is nothing of it here to lose
        Archive().store_current()
    with workspace_lock():
        if is_edited:
            layout.write_if_changed(KEPT_PARAMS, own)
        if not is_same:
            layout.write_if_changed(PARAMS, result.params)
        lock = Lock.of(result.lock)
        write_generated_files(build_graph(load_config(trial=lock.trial)))
        results.pull_run(result.run)
        lock.write(layout.DVC_LOCK)
        with open_ledger() as ledger:
            ledger.pull()


def _require_no_edits(params_are_edited: bool) -> None:
    edited = [str(PARAMS)] * params_are_edited
    if layout.DVC_LOCK.exists():
        with open_ledger() as ledger:
            edited += ledger.edited_outputs()
    if edited:
        raise UserError(
            f"pulling would overwrite your changes to {', '.join(edited)}; save them elsewhere, "
            f"or add --force, which keeps only the parameters, as {KEPT_PARAMS}"
        )
