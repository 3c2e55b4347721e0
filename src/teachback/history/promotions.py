"""Each move of a `champion`, kept for git, so that the registry can be rebuilt with it."""

from datetime import datetime
from typing import Literal

from pydantic import Field, ValidationError

from teachback.config.base import Settings
from teachback.config.models import Decoding
from teachback.errors import UserError
from teachback.files import write_if_changed
from teachback.pipeline import layout

PROMOTIONS = layout.HISTORY / "promotions.jsonl"


class Promotion(Settings):
    format: Literal[1] = 1
    date: datetime
    direction: str
    champions: list[str]  # DVC hashes: the champion last, and before it those to roll back to
    decodings: list[Decoding | None] = Field(default_factory=list)  # of each of those
    reason: str


def latest_promotions() -> dict[str, Promotion]:
    """For each direction."""
    lines = PROMOTIONS.read_text(encoding="utf-8").splitlines() if PROMOTIONS.exists() else []
    try:
        promotions = [Promotion.model_validate_json(line) for line in lines if line.strip()]
    except ValidationError:
        raise UserError(f"{PROMOTIONS} is damaged; after a merge, keep both sides' lines") from None
    return {each.direction: each for each in sorted(promotions, key=lambda each: each.date)}


def record_promotion(promotion: Promotion) -> None:
    earlier = PROMOTIONS.read_text(encoding="utf-8") if PROMOTIONS.exists() else ""
    write_if_changed(PROMOTIONS, earlier + promotion.model_dump_json() + "\n")
