"""Writes systems of a run as a folder that translates by itself, with its card and its lineage."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.history.ancestry import trace
from teachback.history.archive import Archive
from teachback.history.model_card import LINEAGE, model_card
from teachback.history.run import Artifact, Run
from teachback.history.source_names import hide_addresses
from teachback.history.subjects import Subject
from teachback.translation.manifest import WEIGHTS
from teachback.translation.package import Package


@dataclass(frozen=True)
class ChosenSystem:
    name: str  # of the system
    run: Run
    models: Mapping[Direction, Artifact]
    decoding: Decoding

    def describe(self, directions: Iterable[Direction]) -> str:
        listed = ", ".join(map(str, directions))
        return f"{self.name} {listed} of run {self.run.id} ({self.run.about.label})"


def write_package(chosen: ChosenSystem, archive: Archive, out: Path) -> None:
    """A model that serves several directions is written once."""
    run, models = chosen.run, list(dict.fromkeys(chosen.models.values()))
    folders: dict[str, str] = {}
    for direction, model in chosen.models.items():
        if model.md5 not in folders:
            is_shared = [each.md5 for each in chosen.models.values()].count(model.md5) > 1
            folders[model.md5] = f"model-{len(folders) + 1}" if is_shared else str(direction)
            archive.objects.copy(model.md5, out / folders[model.md5], leave_out=[WEIGHTS])
    systems = {direction: folders[model.md5] for direction, model in chosen.models.items()}
    Package(systems=systems, decoding=chosen.decoding).write(out)

    steps = list(dict.fromkeys(map(run.producer, models)))
    ancestry = trace(Subject(run, steps, models), archive)
    hide_addresses(ancestry, archive)
    text = json.dumps(ancestry, indent=1, ensure_ascii=False)
    (out / LINEAGE).write_text(text + "\n", encoding="utf-8")
    card = model_card(chosen.name, chosen.models, run, run.records(archive.objects), ancestry)
    (out / "README.md").write_text(card, encoding="utf-8")
