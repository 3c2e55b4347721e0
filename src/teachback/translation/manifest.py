"""What a system folder holds, and the manifest that says so."""

import json
import shutil
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, TypeAdapter, ValidationError

from teachback.config.base import Settings, added
from teachback.config.languages import Direction
from teachback.config.models import Architecture, Decoding, Precision
from teachback.config.outside import LanguageModel
from teachback.corpus.vocabulary import language_piece
from teachback.errors import UserError

FORMAT = 1

MANIFEST = "system.json"
# In a model's folder.
VOCABULARY = "vocabulary.model"
WEIGHTS = "weights.safetensors"
CTRANSLATE2 = "ctranslate2"
# In a combination's folder and a rescoring's: the teacher, and the student.
MEMBERS = ("first", "second")
# In an imported model's folder, in place of VOCABULARY. Its ids are not SentencePiece's.
SOURCE_VOCABULARY, TARGET_VOCABULARY = "source.model", "target.model"
PIECES = "pieces.json"
# In a pretrained model's folder, if it came without SentencePiece's files.
TOKENIZER = "tokenizer.json"
# In a language model's folder: the pairs that its prompts may quote, for each direction.
EXAMPLES = "examples"

# The piece that each id stands for: the source's, and the target's.
Pieces = tuple[list[str], list[str]]


class Prompt(Settings):
    """What tells a model its direction."""

    text: str = ""  # before every sentence
    source: list[str] = Field(default_factory=list)  # pieces before that
    target: list[str] = Field(default_factory=list)  # pieces that start every translation


class Search(Settings):
    """How a student finds its candidates. Each value that is set overrides `decoding`'s."""

    patience: int | None = None
    length_penalty: float | None = None
    repetition_penalty: float | None = None
    bt_tag: bool = False  # it then writes as the monolingual text does

    def applied_to(self, decoding: Decoding) -> Decoding:
        return decoding.model_copy(update=self.model_dump(exclude={"bt_tag"}, exclude_none=True))


class _Manifest(Settings):
    format: int = FORMAT
    directions: list[Direction]

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


class _InOurLayout(_Manifest):
    max_sentence_tokens: int
    architecture: Architecture

    @property
    def positions(self) -> int:
        """Room for a combiner's input: a source and two hypotheses that may be much longer."""
        return max(1024, 8 * self.max_sentence_tokens)


class ModelManifest(_InOurLayout):
    kind: Literal["model"] = "model"
    language_tags: bool = False
    # As NLLB and M2M-100 have them: each side starts with the tag of its own language.
    tags_each_side: bool = added(False)
    source_tags: list[str] = added([])  # those of the imported model that it continues
    objective: str = "mt"
    takes_terms: bool = added(False)  # it has learnt to use those that it is offered
    distilled_search: Search | None = added(None)  # that of the rescoring which it learnt from

    def own_decoding(self, shared: Decoding) -> Decoding:
        if not self.distilled_search:
            return shared
        return self.distilled_search.applied_to(shared).with_beam(shared.distilled_beam_size)

    def prompt(self, direction: Direction) -> Prompt:
        source, target = map(language_piece, direction.languages)
        if self.tags_each_side:
            return Prompt(source=[source], target=[target])
        return Prompt(source=[target] if self.language_tags else self.source_tags)


class CombinationManifest(_InOurLayout):
    kind: Literal["combination"] = "combination"
    with_source: bool


class ImportedManifest(_InOurLayout):
    kind: Literal["imported"] = "imported"
    source_tags: list[str]  # pieces that come before every source sentence
    checkpoint_sha256: str


Family = Literal["nllb", "m2m-100", "opus-mt", "t5", "madlad"]


class PretrainedManifest(_Manifest):
    max_sentence_tokens: int
    kind: Literal["pretrained"] = "pretrained"
    family: Family
    hub: str | None
    revision: str | None  # a commit
    precision: Precision | None  # in place of decoding.precision
    positions: int
    prompts: dict[Direction, Prompt]
    special_pieces: list[str]


class LlmManifest(_Manifest):
    kind: Literal["llm"] = "llm"
    settings: LanguageModel
    instructions: dict[Direction, str]


class Features(NamedTuple):
    """Of a candidate translation. Each log-probability is the mean over its pieces."""

    student: float
    teacher: float
    reverse: float  # the teacher's, of the source given the candidate
    length: float  # the logarithm of its characters


class RescoringManifest(_Manifest):
    kind: Literal["rescoring"] = "rescoring"
    candidates: int
    weights: Features
    search: Search = added(Search())


TrainedManifest = ModelManifest | CombinationManifest
Manifest = TrainedManifest | ImportedManifest
AnyManifest = Manifest | PretrainedManifest | LlmManifest | RescoringManifest


def read_manifest(folder: Path) -> AnyManifest:
    path = folder / MANIFEST
    try:
        text = path.read_text(encoding="utf-8")
        if (found := json.loads(text)["format"]) > FORMAT:
            raise UserError(
                f"{path} has format {found}, and this teachback reads up to {FORMAT}; upgrade it"
            )
        adapter: TypeAdapter[AnyManifest] = TypeAdapter(
            Annotated[AnyManifest, Field(discriminator="kind")]
        )
        return adapter.validate_json(text)
    except OSError:
        raise UserError(f"{folder} is not a system: it has no {MANIFEST}") from None
    except (ValidationError, ValueError, KeyError, TypeError):
        raise UserError(
            f"{path} is damaged; export it again, or in a workspace run `dvc checkout --force`"
        ) from None


def require_no_api(folder: Path) -> None:
    """A folder may be anyone's, so it never decides where text and a key are sent."""
    manifest = read_manifest(folder)
    if isinstance(manifest, CombinationManifest):
        require_no_api(folder / MEMBERS[0])
    elif isinstance(manifest, LlmManifest):
        raise UserError(
            f"this system needs the API of {manifest.settings.model}, which only a run's stages "
            "use; choose one that has learnt from it, such as student or final"
        )


def copy_system(folder: Path, out: Path) -> None:
    """Byte for byte, but not the permissions: DVC's outputs are read-only."""
    shutil.copytree(folder, out, copy_function=shutil.copyfile)
