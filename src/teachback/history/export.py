"""Writes systems of a run as a folder that translates by itself, with its card and its lineage."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from teachback.config.languages import Direction
from teachback.config.models import Decoding
from teachback.config.source_names import file_name, is_link
from teachback.corpus.readers.approved import Pairs
from teachback.corpus.training_text import TRAINING_TEXT
from teachback.history.ancestry import Ancestry, RawCopy, trace
from teachback.history.archive import Archive
from teachback.history.model_card import LINEAGE, model_card
from teachback.history.run import Artifact, Run
from teachback.history.subjects import Subject
from teachback.pipeline import layout
from teachback.translation.approved_text import GLOSSARY, MEMORY, write_pairs
from teachback.translation.manifest import WEIGHTS, require_no_api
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

    def copy_glossary(self, archive: Archive, export: Path) -> None:
        """The terms that its run was scored with, for its own directions."""
        outputs = (step.output_under(layout.GLOSSARY) for step in self.run.steps.values())
        for folder in filter(None, outputs):
            for name, md5 in archive.objects.files(folder.md5).items():
                if Direction.parse(Path(name).stem) in self.models:
                    archive.objects.copy(md5, export / GLOSSARY / name)

    def ancestry(self, archive: Archive) -> Ancestry:
        models = list(dict.fromkeys(self.models.values()))
        steps = list(dict.fromkeys(map(self.run.producer, models)))
        return without_addresses(trace(Subject(self.run, steps, models), archive))


def write_package(
    parts: Sequence[ChosenSystem], archive: Archive, out: Path, memory: Pairs
) -> None:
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
            require_no_api(out / folders[md5])
    systems = {direction: folders[md5] for direction, md5 in models.items()}
    Package(systems=systems, decoding=parts[0].decoding).write(out)
    for part in parts:
        part.copy_glossary(archive, out)
    write_pairs(memory, out / MEMORY)

    ancestries = [part.ancestry(archive) for part in parts]
    cards = (
        model_card(x.name, x.models, y, archive) for x, y in zip(parts, ancestries, strict=True)
    )
    (out / "README.md").write_text("\n".join([*cards, *_approved_text(out)]), encoding="utf-8")
    lineage, *others = (each.as_json() for each in ancestries)
    for other in others:
        lineage["earlier"] += [other, *other.pop("earlier")]
    text = json.dumps(_without_hashes(lineage, but=set(folders)), indent=1, ensure_ascii=False)
    (out / LINEAGE).write_text(text + "\n", encoding="utf-8")


# What an export calls each source.
def without_addresses(ancestry: Ancestry) -> Ancestry:
    """With a name in place of the path or URL of each source, also in its earlier runs."""

    def named(source: RawCopy) -> RawCopy:
        if not source.origin:
            return source
        name, files = file_name(source.origin), source.files
        if is_link(source.origin):
            files = dict(zip([name], files.values(), strict=False))
        given = ancestry.subject.run.outline.source_names.get(source.artifact.path)
        return replace(source, origin=given or name, files=files)

    stages = [  # `settings.api` is a language model's address
        replace(x, parameters={k: v for k, v in x.parameters.items() if k != "settings.api"})
        for x in ancestry.stages
    ]
    sources, earlier = map(named, ancestry.sources), map(without_addresses, ancestry.earlier)
    return replace(ancestry, stages=stages, sources=list(sources), earlier=list(earlier))


def _approved_text(out: Path) -> Iterator[str]:
    """For the model card."""
    if (out / GLOSSARY).exists():
        yield f"## Glossary\n\nIt uses the terms in `{GLOSSARY}/`, as it did when it was scored.\n"
    if (out / MEMORY).exists():
        yield (
            f"## Memory\n\n`{MEMORY}/` holds approved translations as readable text, and they are "
            "given in place of the model's. No score used them.\n"
        )


def _without_hashes(value: Any, but: Set[str]) -> Any:
    """A file's hash confirms a guess at it, such as at the one word that is not known."""
    if isinstance(value, dict):
        return {key: _without_hashes(each, but) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_hashes(each, but) for each in value]
    return None if _DVC_HASH.fullmatch(str(value)) and value not in but else value
