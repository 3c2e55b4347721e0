"""Which of this workspace's model versions nobody needs any more."""

from collections.abc import Sequence

from teachback.history.archive import Archive
from teachback.history.garbage import models_of
from teachback.history.promotions import latest_promotions
from teachback.history.run import Run
from teachback.tracking import local_store, tags
from teachback.tracking.notes import aliased_in_notes
from teachback.tracking.project import Project, failures_explained
from teachback.tracking.registry.champions import final_models
from teachback.tracking.registry.models import Registry


def unregister_unwanted(
    name: str, archive: Archive, kept_runs: Sequence[Run], is_dry_run: bool
) -> tuple[set[str], int]:
    """Returns the hashes of the models that stay, and how many versions go.

    The models of a run that is not published stay, since one may yet become champion.
    """
    if local_store.is_local() and not local_store.database().exists():
        return models_of(archive.runs, archive.objects), 0
    with failures_explained():
        project = Project(name, local_store.tracking_uri() if is_dry_run else None)
        registry, published = Registry(project), _published(project)
        kept = [*kept_runs, *(run for run in archive.runs if run.id not in published)]
        wanted = _in_use(registry, archive) | models_of(kept, archive.objects)
        ours = {run.id for run in archive.runs}
        wanted |= {x.tags[tags.MD5] for x in registry.versions if x.tags[tags.RUN] not in ours}
        unwanted = [each for each in registry.versions if each.tags[tags.MD5] not in wanted]
        for version in [] if is_dry_run else unwanted:
            project.client.delete_model_version(version.name, version.version)
    return wanted, len(unwanted)


def _published(project: Project) -> set[str | None]:
    runs = project.runs("runs", {tags.KIND: tags.PIPELINE}) if project.has("runs") else []
    return {run.data.tags.get(tags.RUN) for run in runs if tags.PUBLISHED in run.data.tags}


def _in_use(registry: Registry, archive: Archive) -> set[str]:
    """Those that have an alias or can be rolled back to, here or according to history/."""
    aliased = [
        registry.with_alias(x, alias) for x in registry.models for alias in registry.aliases(x)
    ]
    return {
        *(each.tags[tags.MD5] for each in [*aliased, *aliased_in_notes(registry)] if each),
        *(each.md5 for final in final_models(registry, archive.runs) for each in final.holders),
        *(md5 for promotion in latest_promotions().values() for md5 in promotion.champions),
    }
