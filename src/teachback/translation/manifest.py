"""What a system folder holds, and the manifest that says so."""

import json
import shutil
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from teachback.config.base import Settings
from teachback.config.languages import Direction
from teachback.config.models import Architecture
from teachback.errors import UserError

FORMAT = 1

MANIFEST = "system.json"
# In a model's folder.
VOCABULARY = "vocabulary.model"
WEIGHTS = "weights.safetensors"
CTRANSLATE2 = "ctranslate2"
# In a combination's folder, beside the combiner's own model files.
MEMBERS = ("first", "second")
# In an imported model's folder, in place of VOCABULARY. Its ids are not SentencePiece's.
SOURCE_VOCABULARY, TARGET_VOCABULARY = "source.model", "target.model"
PIECES = "pieces.json"

# The piece that each id stands for: the source's, and the target's.
Pieces = tuple[list[str], list[str]]


class _Manifest(Settings):
    format: int = FORMAT
    directions: list[Direction]
    architecture: Architecture
    max_sentence_tokens: int

    @property
    def positions(self) -> int:
        """Room for a combiner's input: a source and two hypotheses that may be much longer."""
        return max(1024, 8 * self.max_sentence_tokens)

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


class ModelManifest(_Manifest):
    kind: Literal["model"] = "model"
    language_tags: bool = False
    objective: str = "mt"


class CombinationManifest(_Manifest):
    kind: Literal["combination"] = "combination"
    with_source: bool


class ImportedManifest(_Manifest):
    kind: Literal["imported"] = "imported"
    source_tags: list[str]  # pieces that come before every source sentence
    checkpoint_sha256: str


TrainedManifest = ModelManifest | CombinationManifest
Manifest = TrainedManifest | ImportedManifest


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        text = path.read_text(encoding="utf-8")
        if (found := json.loads(text)["format"]) > FORMAT:
            raise UserError(
                f"{path} has format {found}, and this teachback reads up to {FORMAT}; upgrade it"
            )
        adapter: TypeAdapter[Manifest] = TypeAdapter(
            Annotated[Manifest, Field(discriminator="kind")]
        )
        return adapter.validate_json(text)
    except OSError:
        raise UserError(f"{folder} is not a system: it has no {MANIFEST}") from None
    except (ValidationError, ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged; restore it with `dvc checkout --force`") from None


def copy_system(folder: Path, out: Path) -> None:
    """Byte for byte, but not the permissions: DVC's outputs are read-only."""
    shutil.copytree(folder, out, copy_function=shutil.copyfile)
