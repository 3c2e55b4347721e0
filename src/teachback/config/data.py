"""Settings for where text comes from and how it is prepared."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from teachback.config.base import Count, OneOrMore, Seed, Settings, expecting
from teachback.config.languages import Direction, Language, Pair

LANGUAGE_PLACEHOLDER = "{lang}"

Identifier = Literal["fasttext", "polyglot", "cld2", "none"]
CldrPart = Literal["train", "dev", "test", "monolingual"]
_Location = Annotated[str, Field(min_length=1)]
_Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class File(Settings):
    """A path or a URL. A bare string stands for `{path: ...}`."""

    path: _Location
    sha256: _Sha256 | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_string(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @property
    def is_url(self) -> bool:
        return self.path.startswith(("http://", "https://"))


class Origin(File):
    """Where a raw file is, and for a local one what it held when the run began."""

    md5: str | None = None


class Source(Settings):
    """Some text, in one language or two. A bare string stands for `{path: ...}`."""

    path: _Location | None = None
    sha256: _Sha256 | None = None
    files: dict[Language, File] | None = None
    cldr: CldrPart | None = None
    lines: Annotated[int, Field(ge=1, le=50_000)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_string(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        given = {key for key, value in self if value is not None}
        if given not in ({"path"}, {"path", "sha256"}, {"files"}, {"cldr", "lines"}):
            raise ValueError("give `path` (and its `sha256`), or `files`, or `cldr` with `lines`")
        return self

    def file(self, language: str) -> File:
        if self.files:
            return self.files[language]
        assert self.path, "generated text has no file"
        return File(path=self.path.replace(LANGUAGE_PLACEHOLDER, language), sha256=self.sha256)


class PairData(Settings):
    train: OneOrMore[Source]
    dev: OneOrMore[Source]
    test: OneOrMore[Source]
    helper: bool = False
    directions: OneOrMore[Direction] | None = None
    vocabulary_size: Count | None = None


class Data(Settings):
    pairs: Annotated[dict[Pair, PairData], Field(min_length=1)]
    monolingual: dict[Language, OneOrMore[Source]] = Field(default_factory=dict)
    seed: Seed = 1

    @property
    def languages(self) -> list[str]:
        return sorted({language for pair in self.pairs for language in pair.languages})

    @property
    def directions(self) -> dict[Direction, Pair]:
        """All that the multilingual models learn. Back-translation needs both ways of a pair."""
        return {
            direction: pair for pair in sorted(self.pairs, key=str) for direction in pair.directions
        }

    @property
    def primary_directions(self) -> dict[Direction, Pair]:
        """Those that get a baseline, a student, a combination and a final system."""
        return {
            direction: pair
            for direction, pair in self.directions.items()
            if not self.pairs[pair].helper
            and direction in (self.pairs[pair].directions or pair.directions)
        }


class Filters(Settings):
    max_characters: Count = 1500
    max_length_ratio: Annotated[float, Field(gt=1)] = 3.0


class LanguageId(Settings):
    default: Identifier = "fasttext"
    languages: dict[Language, Identifier] = Field(default_factory=dict)
    fasttext_model: Annotated[
        Literal["bitext", "lid.176"] | File,
        Field(union_mode="left_to_right"),
        expecting("bitext, lid.176, a path, a URL or {path: ..., sha256: ...}"),
    ] = "bitext"
    accept: dict[Language, OneOrMore[Language]] = Field(default_factory=dict)
    min_words: Count = 4
    max_dropped: Annotated[float, Field(gt=0, le=1)] = 0.5

    def identifier(self, language: str) -> Identifier:
        return self.languages.get(language, self.default)


class Vocabularies(Settings):
    algorithm: Literal["unigram", "bpe"] = "unigram"
    pair_size: Count = 4000
    multilingual_size: Count = 8000
    lines_per_language: Count = 500_000
