"""What people wrote in MLflow, kept for git, so that a store can be rebuilt with it."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from pydantic import ValidationError

from teachback.config.base import Settings
from teachback.errors import UserError
from teachback.files import write_if_changed
from teachback.pipeline.workspace.files import NOTES, keep_mlflow_private


class Note(Settings):
    """All that stood on one run, model, version or experiment at that date."""

    format: Literal[1] = 1
    date: datetime
    subject: str  # in terms that any store can find it by
    texts: dict[str, str]


def read_notes() -> defaultdict[str, list[Note]]:
    """Those of each subject, oldest first."""
    lines = NOTES.read_bytes().splitlines() if NOTES.exists() else []
    try:
        notes = [Note.model_validate_json(line) for line in lines if line.strip()]
    except ValidationError:
        raise UserError(f"{NOTES} is damaged; after a merge, keep both sides' lines") from None
    by_subject = defaultdict(list)
    for note in sorted(notes, key=lambda each: each.date):
        by_subject[note.subject].append(note)
    return by_subject


def record_notes(notes: Iterable[Note]) -> None:
    if lines := "".join(f"{note.model_dump_json()}\n" for note in notes):
        write_if_changed(NOTES, (NOTES.read_text("utf-8") if NOTES.exists() else "") + lines)
        keep_mlflow_private()
