"""Writes systems of a run as a folder that translates by itself, with its card and its lineage."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.corpus.training_text import TRAINING_TEXT
from teachback.history.ancestry import Ancestry, trace
from teachback.history.archive import Archive
from teachback.history.model_card import LINEAGE, model_card
from teachback.history.run import Artifact, Run
from teachback.history.source_names import without_addresses
from teachback.history.subjects import Subject
from teachback.translation.manifest import WEIGHTS
from teachback.translation.package import Package

_DVC_HASH = re.compile(r"[0-9a-f]{32}(\.dir)?")


@dataclass(frozen=True)
class ChosenSystem:
    name: str  # of the system
    run: Run
    models: Mapping[Direction, Artifact]
    decoding: Decoding

    def describe(self, directions: Iterable[Direction]) -> str:
        listed = ", ".join(map(str, directions))
        return f"{self.name} {listed} of run {self.run.id} ({self.run.about.label})"

    def ancestry(self, archive: Archive) -> Ancestry:
        models = list(dict.fromkeys(self.models.values()))
        steps = list(dict.fromkeys(map(self.run.producer, models)))
        return without_addresses(trace(Subject(self.run, steps, models), archive))


def write_package(parts: Sequence[ChosenSystem], archive: Archive, out: Path) -> None:
    """The parts have directions of their own, and the same decoding settings.

    A model that serves several directions is written once.
    """
    models = {direction: x.md5 for part in parts for direction, x in part.models.items()}
    folders: dict[str, str] = {}
    for direction, md5 in models.items():
        if md5 not in folders:
            is_shared = list(models.values()).count(md5) > 1
            folders[md5] = f"model-{len(folders) + 1}" if is_shared else str(direction)
            archive.objects.copy(md5, out / folders[md5], leave_out=[WEIGHTS, TRAINING_TEXT])
    systems = {direction: folders[md5] for direction, md5 in models.items()}
    Package(systems=systems, decoding=parts[0].decoding).write(out)

    ancestries = [part.ancestry(archive) for part in parts]
    cards = (
        model_card(x.name, x.models, y, archive) for x, y in zip(parts, ancestries, strict=True)
    )
    (out / "README.md").write_text("\n".join(cards), encoding="utf-8")
    lineage, *others = (each.as_json() for each in ancestries)
    for other in others:
        lineage["earlier"] += [other, *other.pop("earlier")]
    text = json.dumps(_without_hashes(lineage, but=set(folders)), indent=1, ensure_ascii=False)
    (out / LINEAGE).write_text(text + "\n", encoding="utf-8")


def _without_hashes(value: Any, but: Set[str]) -> Any:
    """A file's hash confirms a guess at it, such as at the one word that is not known."""
    if isinstance(value, dict):
        return {key: _without_hashes(each, but) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_hashes(each, but) for each in value]
    return None if _DVC_HASH.fullmatch(str(value)) and value not in but else value
