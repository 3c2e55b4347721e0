"""Makes a cluster's run this workspace's current one."""

from contextlib import suppress

from teachback.config.params import PARAMS, load_config, params_values
from teachback.errors import UserError
from teachback.files import write_if_changed
from teachback.history.archive import Archive
from teachback.kubeflow.remote.results import ClusterRun, Results
from teachback.kubeflow.remote.store import Remote
from teachback.pipeline import layout
from teachback.pipeline.dvc.lock import Lock
from teachback.pipeline.dvc.objects import ObjectMissing, stores_of
from teachback.pipeline.dvc.repo import open_repo
from teachback.pipeline.recipe.recipe import build_graph
from teachback.pipeline.workspace.files import write_generated_files
from teachback.pipeline.workspace.machine import workspace_lock
from teachback.pipeline.workspace.pins import editing_pins

KEPT_PARAMS = PARAMS.with_name("params.before-pull.yaml")


def pull_result(result: ClusterRun, results: Results, remote: Remote, force: bool) -> None:
    """The run that it replaces stays in history/ and in DVC's cache."""
    own = PARAMS.read_text(encoding="utf-8")
    is_same = params_values(own) == params_values(result.params)
    is_edited = not is_same and own != result.submitted_params
    if not force:
        _require_no_edits(is_edited)
    remote.pull_outputs(result.lock.values(), stores_of()[0])  # before anything here changes
    with suppress(ObjectMissing):  # then there is nothing of it here to lose
        Archive().store_current()
    with workspace_lock():
        if is_edited:
            write_if_changed(KEPT_PARAMS, own)
        if not is_same:
            write_if_changed(PARAMS, result.params)
        with editing_pins() as pins:
            pins.update(result.pins)
        lock = Lock.of(result.lock)
        write_generated_files(build_graph(load_config(trial=lock.trial)))
        results.pull_run(result.run)
        lock.write(layout.DVC_LOCK)
        with open_repo() as repo:
            repo.pull()


def _require_no_edits(params_are_edited: bool) -> None:
    edited = [str(PARAMS)] if params_are_edited else []
    if layout.DVC_LOCK.exists():
        with open_repo() as repo:
            edited += repo.edited_outputs()
    if edited:
        raise UserError(
            f"pulling would overwrite your changes to {', '.join(edited)}; save them elsewhere, "
            f"or add --force, which keeps only the parameters, as {KEPT_PARAMS}"
        )
