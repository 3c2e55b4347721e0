"""The aliases of one direction's `final`: the newest is `candidate`, and one is `champion`."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime

from mlflow.entities.model_registry import ModelVersion

from teachback.config.languages import Direction
from teachback.history.promotions import Promotion, record_promotion
from teachback.history.run import Run
from teachback.pipeline.graph import final_stage
from teachback.tracking import tags
from teachback.tracking.registry.models import Registry

CANDIDATE, CHAMPION = "candidate", "champion"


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
    def holders(self) -> list[str]:
        """The hashes of the champion, last, and of those that it can roll back to."""
        earlier = self._promotion.champions if self._promotion else []
        now = [self.champion.tags[tags.MD5]] if self.champion else []
        return earlier if earlier[-1:] == now else earlier + now  # as after a move in MLflow's UI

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
        """Repeats a promotion that this registry has not seen. With none ever, the first wins."""
        if promotion and (not self._promotion or self._promotion.date < promotion.date):
            self._apply(promotion)
        elif not (self._promotion or self.champion):
            self.registry.set_alias(self.stage, CHAMPION, self.registry.versions_of(self.stage)[0])

    def award(self, holders: list[str], reason: str) -> None:
        promotion = Promotion(
            date=datetime.now(UTC), direction=str(self.direction), champions=holders, reason=reason
        )
        self._apply(promotion)
        record_promotion(promotion)

    @property
    def _promotion(self) -> Promotion | None:
        text = self.registry.models[self.stage].tags.get(tags.PROMOTION)
        return Promotion.model_validate_json(text) if text else None

    def _apply(self, promotion: Promotion) -> None:
        """Not if its model is not registered here: no other may stand in for a champion."""
        client, name = self.registry.client, self.registry.name(self.stage)
        if version := self.registry.with_hash(self.stage, promotion.champions[-1]):
            self.registry.set_alias(self.stage, CHAMPION, version)
            client.set_registered_model_tag(name, tags.PROMOTION, promotion.model_dump_json())
            self.registry.models[self.stage] = client.get_registered_model(name)


def final_models(registry: Registry, runs: Iterable[Run]) -> list[FinalModel]:
    stages = {name: direction for run in runs for name, direction in run.final_stages.items()}
    return [FinalModel(registry, stages[x]) for x in sorted(stages) if registry.versions_of(x)]
