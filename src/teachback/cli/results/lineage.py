"""teachback lineage"""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from teachback.cli.flags import Json
from teachback.cli.results import lineage_text
from teachback.config.outside import REGISTRY
from teachback.errors import UserError
from teachback.files import new_folder
from teachback.history.ancestry import describe_run, trace
from teachback.history.archive import CURRENT, PREVIOUS, Archive
from teachback.history.changes import compare
from teachback.history.subjects import Subject, find_subject


def lineage(
    name: Annotated[str | None, Parameter("X")] = None,
    /,
    *,
    run: str | None = None,
    diff: Annotated[list[str] | None, Parameter(consume_multiple=True, metavar="RUN")] = None,
    restore: Path | None = None,
    as_json: Json = False,
) -> None:
    """Trace a model, corpus or score to its sources; or list the runs.

    Args:
        name: a system (final/en-ha), a score (test/final/en-ha), a stage (bt1-en-ha),
            a path under outputs/, a DVC hash, or models:/NAME@ALIAS
        run: an id, a label or `previous` (default: current)
        diff: compare two runs (default: previous current)
        restore: copy X to this new folder
    """

    def show(found: Any, as_lines: Callable[[Any], Iterable[str]]) -> None:
        print(json.dumps(found, indent=1) if as_json else "\n".join(as_lines(found)))

    if diff is not None and (name or run or restore or len(diff) > 2):
        raise UserError("--diff takes at most two runs, and no other argument but --json")
    if (run or restore) and not name:
        raise UserError("say what to trace or restore, such as final/en-ha or bt1-en-ha")
    archive = Archive()
    if diff is not None:
        old, new = map(archive.find, [*(diff or [PREVIOUS]), CURRENT][:2])
        show(compare(old, new, archive.objects), lineage_text.comparison)
    elif not name:
        current = archive.current if archive.stored else archive.find()
        runs = [describe_run(each) | {"is_current": each is current} for each in archive.runs]
        show(runs, lineage_text.runs)
    elif restore:
        subject = _find(name, run, archive)
        with new_folder(restore) as folder:
            subject.copy_to(folder, archive.objects)
        print(f"Restored {name} of run {subject.run.id} to {restore}.")
    else:
        show(trace(_find(name, run, archive), archive), lineage_text.ancestry)


def _find(name: str, run: str | None, archive: Archive) -> Subject:
    if not name.startswith(REGISTRY):
        return find_subject(name, archive, run)
    if run:
        raise UserError("a model version belongs to one run; leave --run out")
    from teachback.tracking import tags
    from teachback.tracking.registry.versions import find_version

    version = find_version(name)
    return find_subject(version.tags[tags.STAGE], archive, version.tags[tags.RUN])
