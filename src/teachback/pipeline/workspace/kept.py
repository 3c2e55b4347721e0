"""Results that the user has kept in use although an upgrade would remake them.

Such a stage goes on under its old fingerprint, so the lock, the records and the history stay as
they are, and still say which version made each result.
"""

from typing import Literal

from pydantic import ValidationError

from teachback.config.base import Settings
from teachback.errors import UserError
from teachback.pipeline import layout


class Kept(Settings):
    format: Literal[1] = 1
    stage: str
    fingerprint: str  # under the upgraded teachback
    stored_as: str


def kept_stages() -> list[Kept]:
    lines = layout.KEPT.read_bytes().splitlines() if layout.KEPT.exists() else []
    try:
        return [Kept.model_validate_json(line) for line in lines if line.strip()]
    except ValidationError:
        raise UserError(f"{layout.KEPT} is damaged; delete it, and run `teachback keep`") from None


def read_kept() -> dict[str, str]:
    return {each.fingerprint: each.stored_as for each in kept_stages()}
