"""The aliases of one direction's `final`: the newest is `candidate`, and one is `champion`."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import zip_longest
from typing import NamedTuple, Self

from mlflow.entities.model_registry import ModelVersion

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.history.promotions import Promotion, latest_promotions, record_promotion
from teachback.history.run import Run
from teachback.pipeline.graph import final_stage
from teachback.tracking import tags
from teachback.tracking.registry.models import Registry, pointer_of

CANDIDATE, CHAMPION = "candidate", "champion"

_LONGEST_TAG = 5000  # of a registered model. MLflow takes longer ones, and then PostgreSQL fails.


class Holder(NamedTuple):
    """A champion, past or present, in terms that any registry can find it by."""

    md5: str
    decoding: Decoding | None  # promotions by 0.1.0 did not record it

    @classmethod
    def of(cls, version: ModelVersion) -> Self:
        return cls(version.tags[tags.MD5], pointer_of(version).decoding)


class FinalModel:
    def __init__(self, registry: Registry, direction: Direction) -> None:
        self.registry, self.direction, self.stage = registry, direction, final_stage(direction)

    @property
    def candidate(self) -> ModelVersion | None:
        return self.registry.with_alias(self.stage, CANDIDATE)

    @property
    def champion(self) -> ModelVersion | None:
        return self.registry.with_alias(self.stage, CHAMPION)

    @property
    def holders(self) -> list[Holder]:
        """The champion, last, and those that it can roll back to."""
        known = latest_promotions().get(str(self.direction))
        earlier = _holders(self._promotion.completed(known)) if self._promotion else []
        if not self.champion or (earlier and self.version_of(earlier[-1]) is self.champion):
            return earlier
        return [*earlier, Holder.of(self.champion)]  # as after a move in MLflow's UI

    @property
    def appointed(self) -> ModelVersion | None:
        """The champion, unless the alias has been moved in MLflow since."""
        if self._promotion:
            return self.version_of(_holders(self._promotion)[-1])
        return self.registry.with_number(self.stage, self._tags.get(tags.FIRST_CHAMPION))

    @property
    def awaits_first_champion(self) -> bool:
        return not (self._promotion or self.champion)

    def version_of(self, holder: Holder) -> ModelVersion | None:
        return self.registry.version_of(self.stage, holder.md5, holder.decoding)

    def nominate(self, version: ModelVersion, run: Run, known_runs: Collection[str]) -> None:
        """A workspace that is behind leaves a newer candidate alone."""
        held = self.candidate.tags if self.candidate else None
        if (
            not held
            or held[tags.RUN] in known_runs
            or datetime.fromisoformat(held[tags.DATE]) < run.about.date
        ):
            self.registry.set_alias(self.stage, CANDIDATE, version)

    def catch_up(self, promotion: Promotion | None) -> None:
        """Repeats a promotion that this registry has not seen."""
        for version in self.registry.versions_of(self.stage):  # 0.1.0 left the direction out
            self.registry.update_pointer(version, direction=self.direction)
        if promotion and (not self._promotion or self._promotion.date < promotion.date):
            self._apply(promotion)

    def remember_first_champion(self) -> None:
        if self.champion and not (self._promotion or self.appointed):
            self.registry.set_model_tag(self.stage, tags.FIRST_CHAMPION, str(self.champion.version))

    def award(self, holders: list[Holder], reason: str) -> None:
        promotion = Promotion(
            date=datetime.now(UTC),
            direction=str(self.direction),
            champions=[each.md5 for each in holders],
            decodings=[each.decoding for each in holders],
            reason=reason,
        )
        # If it is cut short after the alias has moved, `publish` finishes it from the record.
        self.registry.set_alias(self.stage, CHAMPION, self.version_of(holders[-1]) or self.champion)
        record_promotion(promotion)
        self._apply(promotion)

    @property
    def _tags(self) -> dict[str, str]:
        return self.registry.models[self.stage].tags if self.stage in self.registry.models else {}

    @property
    def _promotion(self) -> Promotion | None:
        with suppress(ValueError):  # there is none, or it was edited, and history/ restores it
            return Promotion.model_validate_json(self._tags.get(tags.PROMOTION, ""))
        return None

    def _apply(self, promotion: Promotion) -> None:
        """Not if its model is not registered here: no other may stand in for a champion."""
        if version := self.version_of(_holders(promotion)[-1]):
            self.registry.set_alias(self.stage, CHAMPION, version)
            text = promotion.shortened(_LONGEST_TAG).model_dump_json()
            self.registry.set_model_tag(self.stage, tags.PROMOTION, text)


def _holders(promotion: Promotion) -> list[Holder]:
    return [Holder(*each) for each in zip_longest(promotion.champions, promotion.decodings)]


def final_models(registry: Registry, runs: Iterable[Run]) -> list[FinalModel]:
    stages = {name: direction for run in runs for name, direction in run.final_stages.items()}
    return [FinalModel(registry, stages[x]) for x in sorted(stages) if registry.versions_of(x)]
