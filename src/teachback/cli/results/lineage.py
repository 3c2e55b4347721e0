"""teachback lineage"""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from teachback.cli.flags import Json
from teachback.cli.results import lineage_text
from teachback.errors import UserError
from teachback.files import new_folder
from teachback.history.ancestry import trace
from teachback.history.archive import CURRENT, PREVIOUS, Archive
from teachback.history.changes import compare
from teachback.workspace import Workspace, subject_named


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
        if not archive.stored:
            archive.find()  # which says how to start
        show(Workspace().runs(), lineage_text.runs)
    elif restore:
        subject = subject_named(name, run, archive)
        with new_folder(restore) as folder:
            subject.copy_to(folder, archive.objects)
        print(f"Restored {name} of run {subject.run.id} to {restore}.")
    else:
        found = trace(subject_named(name, run, archive), archive)
        show(found.as_json(), lambda _: lineage_text.ancestry(found))
