"""Settings for where text is, and how to read it."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from teachback.config.base import Count, OneOrMore, Positive, Settings, added, expecting
from teachback.config.languages import Direction, Language

ON_REMOTE = "remote://"  # DVC's way to name a path on one of its remotes
LANGUAGE_PLACEHOLDER = "{lang}"

Format = Literal[
    "text", "tsv", "csv", "xlsx", "jsonl", "parquet", "arrow", "tmx", "xliff", "po", "wmt", "sgm",
    "docx", "pptx", "html", "markdown", "subtitles", "pdf", "usfm", "prose", "tbx",
]  # fmt: skip
CldrPart = Literal["train", "dev", "test", "monolingual"]
_Text = Annotated[str, Field(min_length=1)]
_Column = Annotated[_Text | Count, expecting("a column's name, or its number counting from 1")]
_Sha256 = Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")]
_Md5 = Annotated[str, Field(pattern=r"^[0-9a-fA-F]{32}$")]


class Limits(Settings):
    line_characters: Count = 1_000_000
    expansion: Positive = 200.0


class ScoreColumn(Settings):
    """Rows whose number in that column is lower are dropped."""

    column: _Column
    min: float


class Reading(Settings):
    """How to read a file. What is left out is worked out from the file."""

    member: _Text | None = None
    format: Format | None = None
    encoding: _Text | None = None
    columns: dict[Language, _Column] | None = None
    sheet: _Text | None = None
    quoting: bool | None = None
    check_alignment: bool = added(True)
    score: ScoreColumn | None = added(None)


class _PathShorthand(Settings):
    """A bare string stands for `{path: ...}`."""

    @model_validator(mode="before")
    @classmethod
    def _from_string(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value


class Location(_PathShorthand):
    """A path, a glob or a URL."""

    path: _Text
    sha256: _Sha256 | None = None
    md5: _Md5 | None = None

    @property
    def is_url(self) -> bool:
        schemes = "http://", "https://", "hf://", "mtdata:", ON_REMOTE
        return self.path.lower().startswith(schemes)

    @property
    def checksums(self) -> dict[str, str]:
        given = {"sha256": self.sha256, "md5": self.md5}
        return {algorithm: value.lower() for algorithm, value in given.items() if value}


class SystemFolder(Location):
    """A system from outside the workspace."""


class ModelFolder(Location):
    """A Hugging Face model."""


class NestedModelFolder(Location):
    """A model whose subfolders are part of it, as sentence-transformers' and COMET's are."""


class Parent(Location):
    """The result of an earlier run: a registered version, by its URI."""


class ParentVocabularies(Parent):
    """Those of an earlier run, named by its id, its label, or a version that it registered."""


class File(Reading, Location):
    @property
    def location(self) -> Location:
        return Location(path=self.path, sha256=self.sha256, md5=self.md5)


class Source(Reading, _PathShorthand):
    """Some text, in one language or two."""

    path: _Text | None = None
    sha256: _Sha256 | None = None
    md5: _Md5 | None = None
    files: dict[Language, File] | None = None
    cldr: CldrPart | None = None
    lines: Annotated[int, Field(ge=1, le=50_000)] | None = None
    missing: _Text | None = None
    name: _Text | None = added(None)  # what an export calls it

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        kinds = [self.path, self.files, self.cldr, self.missing]
        if sum(map(bool, kinds)) != 1 or bool(self.cldr) != bool(self.lines):
            raise ValueError("give one of `path`, `files`, `cldr` with `lines`, or `missing`")
        if (self.sha256 or self.md5) and not self.path:
            raise ValueError("a checksum belongs beside the `path` of its file")
        return self

    def files_for(self, languages: tuple[str, ...]) -> dict[tuple[str, ...], File]:
        """One file with all the languages, or one file for each."""
        shared = {key: getattr(self, key) for key in Reading.model_fields}
        if self.files:
            files = {
                language: self.files[language].over(File(path="-", **shared))
                for language in languages
            }
        else:
            assert self.path, "this source has no file"
            whole = File(path=self.path, sha256=self.sha256, md5=self.md5, **shared)
            if LANGUAGE_PLACEHOLDER not in f"{self.path} {self.member}":
                return {languages: whole}
            files = dict.fromkeys(languages, whole)
        return {(language,): _in_language(file, language) for language, file in files.items()}


class FilteredSource(Source):
    """Text to train on."""

    filter: Annotated[
        Annotated[str, Field(pattern=r"^[^*?:]+\.py:[^\W\d]\w*$")] | None,
        expecting("a Python file and a function in it, such as filters.py:keep"),
    ] = None


class BitextSource(FilteredSource):
    weight: Positive = 1.0
    tag: Annotated[
        Annotated[str, Field(pattern=r"^[\w-]+$")] | None, expecting("one word, such as mined")
    ] = None
    train_only: bool | None = added(None)  # None: only if it is a list of words


class ScoredSource(Source):
    """Part of a test set."""

    direction: Direction | None = None
    references: OneOrMore[File] | None = None


class LocalFile(Settings):
    """Where a source's files are on this machine. `check` finds out; params.yaml does not say."""

    path: Path
    md5: str  # when the run began


class Origin(Settings):
    location: Location
    files: dict[str, LocalFile]  # by the name for each one's copy
    pin: str | None = added(None)  # of a download: its SHA-256, or a model's commit

    @property
    def is_absent(self) -> bool:
        return not self.files and not self.location.is_url


def _in_language(file: File, language: str) -> File:
    names = {"path": file.path, "member": file.member}
    return file.model_copy(
        update={
            key: name.replace(LANGUAGE_PLACEHOLDER, language) for key, name in names.items() if name
        }
    )
