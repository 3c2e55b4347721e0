"""Each move of a `champion`, kept for git, so that the registry can be rebuilt with it."""

from datetime import datetime
from itertools import count
from typing import Literal, Self

from pydantic import Field, ValidationError

from teachback.config.base import Settings, added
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
    omitted: int = added(0)  # how many earlier champions a shortened copy leaves out

    def shortened(self, characters: int) -> Self:
        """With as many of the latest champions as fit."""
        copies = (self._from(start, self.reason[: characters // 10]) for start in count())
        return next(each for each in copies if len(each.model_dump_json()) <= characters)

    def completed(self, known: Self | None) -> Self:
        """Undoes that, from the same promotion or a recent one, which has the same beginning."""
        if not (known and self.omitted):
            return self
        champions = known.champions[: self.omitted]
        decodings = (known.decodings or [None] * len(champions))[: self.omitted]
        whole = {"champions": champions + self.champions, "decodings": decodings + self.decodings}
        return self.model_copy(update=whole | {"omitted": 0})

    def _from(self, start: int, reason: str) -> Self:
        latest = {"champions": self.champions[start:], "decodings": self.decodings[start:]}
        return self.model_copy(update=latest | {"reason": reason, "omitted": start})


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
