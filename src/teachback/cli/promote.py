"""teachback promote"""

import sys

from teachback.cli.console import Console
from teachback.config.loading import load_config
from teachback.errors import UserError
from teachback.history.archive import Archive
from teachback.tracking import promotion
from teachback.tracking.champions import Title, titles
from teachback.tracking.project import open_project
from teachback.tracking.publishing import publish


def promote(
    source: str | None, target: str | None, number: int | None, force: bool, rollback: bool
) -> int:
    """Each direction is judged by itself. The status is 1 if any was refused."""
    if rollback and (force or number is not None):
        raise UserError("--rollback takes neither --force nor --version")
    config, archive, status = load_config(), Archive(), 0
    with open_project(config.tracking.project_name) as project:
        chosen = _choose(titles(publish(project, archive, Console()).registry), source, target)
        if number is not None and len(chosen) > 1:
            raise UserError("--version is of one direction; give --from and --to")
        for title in chosen:
            try:
                if rollback:
                    outcome = promotion.roll_back(title)
                else:
                    outcome = promotion.promote(title, number, force, config, archive)
                print(f"{title.direction}: {outcome}", flush=True)
            except UserError as error:
                print(f"error: {title.direction}: {error}", file=sys.stderr)
                status = 1
    return status


def _choose(every: list[Title], source: str | None, target: str | None) -> list[Title]:
    if not every:
        raise UserError("no `final` is registered yet; start with `teachback run`")
    chosen = [
        title
        for title in every
        if source in (None, title.direction.split("-")[0])
        and target in (None, title.direction.split("-")[1])
    ]
    if not chosen:
        covered = ", ".join(title.direction for title in every)
        raise UserError(f"--from and --to match no `final`; there are {covered}")
    return chosen
