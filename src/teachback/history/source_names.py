"""What an export calls each source."""

from typing import Any

from teachback.config.source_names import file_name, is_link
from teachback.history.archive import Archive


def hide_addresses(ancestry: dict[str, Any], archive: Archive) -> None:
    """Replaces the path or URL of each source in a lineage, and in its earlier runs."""
    runs = {run.id: run for run in archive.runs}
    for traced in [ancestry, *ancestry["earlier"]]:
        run = runs[traced["run"]["id"]]
        names = {copy.as_posix(): name for copy, name in run.outline.source_names.items()}
        for stage in traced["stages"]:
            stage["parameters"].pop("settings.api", None)  # a language model's
        for source in traced["sources"]:
            if not (origin := source["origin"]):
                continue
            name = file_name(origin)
            if is_link(origin):
                source["files"] = dict(zip([name], source["files"].values(), strict=False))
            source["origin"] = names.get(source["path"]) or name
