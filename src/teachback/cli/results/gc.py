"""teachback gc. It publishes nothing, and opens MLflow only to unregister."""

from collections.abc import Sequence
from typing import Annotated

from cyclopts import Parameter

from teachback.config.params import load_config
from teachback.errors import UserError
from teachback.files import remove
from teachback.history.archive import Archive
from teachback.history.garbage import find_garbage, models_of
from teachback.history.retention import release_outputs, retain_outputs
from teachback.history.run import Run
from teachback.pipeline.dvc.cache import why_cache_may_be_shared
from teachback.pipeline.execution.saved_work import superseded_work
from teachback.pipeline.workspace.machine import workspace_lock


def gc(
    *,
    keep: Annotated[Sequence[str], Parameter(metavar="RUN")] = (),
    unregister: bool = False,
    unshared: bool = False,
    yes: bool = False,
) -> None:
    """Free the disk of earlier runs, but keep every registered model.

    Args:
        keep: keep all of this run too
        unregister: also remove earlier model versions, unless they have an alias or were champion
        unshared: no other workspace uses this one's DVC cache
        yes: without it, only say what would go
    """
    tracking, archive = load_config().tracking, Archive()
    if unregister:
        tracking.require_enabled("--unregister")
    if not unshared and (reason := why_cache_may_be_shared()):
        raise UserError(
            f"{reason}, and gc would remove files that they need. Give each workspace its own "
            "cache, or add --unshared if no other uses this one"
        )
    kept_runs = [archive.find(), *map(archive.find, keep)]
    project = tracking.project_name if unregister else None
    if not yes:
        print(f"Would remove {_collect(archive, kept_runs, project, False)}. Add --yes to do so.")
        return
    archive.store_current()
    with workspace_lock():
        print(f"Removed {_collect(archive, kept_runs, project, True)}.")


def _collect(archive: Archive, kept_runs: Sequence[Run], project: str | None, yes: bool) -> str:
    """Says what goes. With a `project`, its unwanted model versions do too."""
    spared, versions = models_of(archive.runs, archive.objects), ""
    if project:
        from teachback.tracking.registry.unwanted_versions import unregister_unwanted

        spared, count = unregister_unwanted(project, archive, kept_runs, is_dry_run=not yes)
        versions = f", and {count} model versions"
    garbage, saved = find_garbage(archive, kept_runs, spared), superseded_work()
    files = [*garbage.files, *(x for each in saved for x in each.rglob("*") if x.is_file())]
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    if yes:
        retain_outputs(archive)
        release_outputs(archive, garbage.outputs)
        remove(*garbage.files, *saved)
    stopped = " and the saved work of stopped stages" if saved else ""
    return f"{len(files):,} files ({megabytes:,.1f} MB) from DVC's cache{stopped}{versions}"
