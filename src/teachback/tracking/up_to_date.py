"""Whether the workspace's own store has all that there is to publish. It imports nothing slow."""

import os
import re
from pathlib import Path

from teachback.config.tracking import LABEL_VARIABLE
from teachback.files import write_if_changed
from teachback.pipeline import layout
from teachback.pipeline.fingerprint import short_hash
from teachback.pipeline.graph import PUBLISH
from teachback.tracking import local_store

_LAST_ENTRY = re.compile(rf"^  {PUBLISH}:\n(?:   .*\n)*", re.MULTILINE)


def is_up_to_date(project: str) -> bool:
    """A server never is: it may have been changed from elsewhere."""
    if os.environ.get(LABEL_VARIABLE):  # it renames even a run that is published
        return False
    is_known = local_store.last_change() and layout.PUBLISHED.exists()
    return bool(is_known) and layout.PUBLISHED.read_text() == _state(project)


def mark_up_to_date(project: str) -> None:
    write_if_changed(layout.PUBLISHED, _state(project))


def _state(project: str) -> str:
    # DVC writes the last stage's own entry only after it has run.
    lock = layout.DVC_LOCK.read_text("utf-8") if layout.DVC_LOCK.exists() else ""
    history = [*layout.HISTORY.glob("[!.]*"), *layout.HISTORY.glob("*/[!.]*")]
    files = [*history, *Path(".dvc").glob("config*"), *Path().glob(str(layout.PAGE))]
    times = sorted((str(path), path.stat().st_mtime_ns) for path in files)
    return short_hash([project, local_store.last_change(), _LAST_ENTRY.sub("", lock), times])
