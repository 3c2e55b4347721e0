"""teachback promote"""

import sys
from typing import Annotated

from teachback.cli.console import Console
from teachback.cli.flags import FROM, TO
from teachback.config.languages import matching_directions
from teachback.config.params import load_config
from teachback.errors import UserError
from teachback.history.archive import Archive
from teachback.tracking.notes import keep_notes
from teachback.tracking.project import open_project
from teachback.tracking.publisher import publish
from teachback.tracking.registry import promotion
from teachback.tracking.registry.champions import FinalModel, final_models


def promote(
    *,
    source: Annotated[str | None, FROM] = None,
    target: Annotated[str | None, TO] = None,
    version: int | None = None,
    force: bool = False,
    rollback: bool = False,
) -> int:
    """Make the candidate the champion, unless it is worse on dev.

    Each direction is judged by itself. The status is 1 if any was refused.

    Args:
        version: in place of the candidate
        force: even if it is worse, unusable, or under scoring.bar
        rollback: go back to the one before
    """
    if rollback and (force or version is not None):
        raise UserError("--rollback takes neither --force nor --version")
    config, archive, status = load_config(), Archive(), 0
    config.tracking.require_enabled("promote")
    with open_project(config.tracking.project_name) as project:
        registry = publish(project, archive, Console()).registry
        chosen = _choose(final_models(registry, archive.runs), source, target)
        if version is not None and len(chosen) > 1:
            raise UserError("--version is of one direction; give --from and --to")
        for final in chosen:
            try:
                if rollback:
                    outcome = promotion.roll_back(final)
                else:
                    outcome = promotion.promote(final, version, force, config, archive)
                print(f"{final.direction}: {outcome}", flush=True)
            except UserError as error:
                print(f"error: {final.direction}: {error}", file=sys.stderr)
                status = 1
        keep_notes(project, registry, archive.stored)  # one may say that the champion was moved
    return status


def _choose(every: list[FinalModel], source: str | None, target: str | None) -> list[FinalModel]:
    if not every:
        raise UserError("no `final` is registered yet; start with `teachback run`")
    directions = matching_directions([each.direction for each in every], source, target)
    return [each for each in every if each.direction in directions]
