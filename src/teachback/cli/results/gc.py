"""teachback gc"""

from mlflow.entities.model_registry import ModelVersion

from teachback.cli.console import Console
from teachback.config.loading import load_config
from teachback.files import remove
from teachback.history.archive import Archive
from teachback.history.garbage import find_garbage
from teachback.history.retention import release_outputs, retain_outputs
from teachback.history.run import Run
from teachback.pipeline.execution.saved_work import superseded_work
from teachback.pipeline.workspace.machine import workspace_lock
from teachback.tracking import tags
from teachback.tracking.project import open_project
from teachback.tracking.publishing import publish
from teachback.tracking.registry.champions import final_models
from teachback.tracking.registry.models import Registry


def gc(keep: list[str], unregister: bool, yes: bool) -> None:
    name, archive = load_config().tracking.project_name, Archive()
    archive.store_current()
    with workspace_lock(), open_project(name) as project:
        kept_runs = [archive.find(), *map(archive.find, keep)]
        registry = publish(project, archive, Console()).registry  # so that it lists every model
        unwanted = _unwanted(registry, archive, kept_runs) if unregister else []
        spared = [x.tags[tags.MD5] for x in registry.versions if not any(x is y for y in unwanted)]
        garbage, saved = find_garbage(archive, kept_runs, spared), superseded_work()
        files = [*garbage.files, *(x for each in saved for x in each.rglob("*") if x.is_file())]

        megabytes = sum(file.stat().st_size for file in files) / 1e6
        summary = f"{len(files):,} files ({megabytes:,.1f} MB) from DVC's cache"
        summary += " and the saved work of stopped stages" if saved else ""
        summary += f", and {len(unwanted)} model versions" if unregister else ""
        if not yes:
            print(f"Would remove {summary}. Add --yes to do so.")
            return
        for version in unwanted:
            project.client.delete_model_version(version.name, version.version)
        retain_outputs(archive)
        release_outputs(archive, garbage.outputs)
        remove(*garbage.files, *saved)
        print(f"Removed {summary}.")


def _unwanted(registry: Registry, archive: Archive, kept_runs: list[Run]) -> list[ModelVersion]:
    """This workspace's versions that have no alias, were never champion, and are in no kept run."""
    aliased = (
        registry.with_alias(stage, alias)
        for stage, model in registry.models.items()
        for alias in model.aliases
    )
    wanted = {
        *(version.tags[tags.MD5] for version in aliased if version),
        *(x.md5 for final in final_models(registry, archive.runs) for x in final.holders),
        *(each.md5 for run in kept_runs for step in run.steps.values() for each in step.outputs),
    }
    ours = {run.id for run in archive.runs}
    return [
        version
        for version in registry.versions
        if version.tags[tags.RUN] in ours and version.tags[tags.MD5] not in wanted
    ]
