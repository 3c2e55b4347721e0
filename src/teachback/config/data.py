"""Settings for which text there is and how it is prepared."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from teachback.config.base import Count, OneOrMore, Seed, Settings, expecting
from teachback.config.languages import Direction, Language, Pair, Script
from teachback.config.outside import Similarity
from teachback.config.sources import (
    BitextSource,
    FilteredSource,
    Limits,
    Location,
    ScoredSource,
    Source,
)

Identifier = Literal["auto", "fasttext", "polyglot", "cld2", "none"]


def _test_set_name(name: str) -> str:
    if name in ("dev", "test") or not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise ValueError("name a test set with A-Z, a-z, 0-9, - and _, and not dev or test")
    return name


class PairData(Settings):
    train: OneOrMore[BitextSource]
    dev: OneOrMore[Source] | None = None
    test: OneOrMore[ScoredSource] | None = None
    more_tests: dict[Annotated[str, AfterValidator(_test_set_name)], OneOrMore[ScoredSource]] = (
        Field(default_factory=dict)
    )
    helper: bool = False
    directions: OneOrMore[Direction] | None = None
    vocabulary_size: Count | None = None


class Data(Settings):
    pairs: Annotated[dict[Pair, PairData], Field(min_length=1)]
    monolingual: dict[Language, OneOrMore[FilteredSource]] = Field(default_factory=dict)
    seed: Seed = 1
    split_lines: Count = 1000
    limits: Limits = Field(default_factory=Limits)

    @property
    def languages(self) -> list[str]:
        return sorted({language for pair in self.pairs for language in pair.languages})

    @property
    def source_tags(self) -> list[str]:
        return sorted({x.tag for data in self.pairs.values() for x in data.train if x.tag})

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

    @property
    def primary_languages(self) -> set[str]:
        return {language for each in self.primary_directions for language in each.languages}

    @property
    def helpers(self) -> list[str]:
        """The directions and the languages that only helper pairs have."""
        directions = [str(x) for x, pair in self.directions.items() if self.pairs[pair].helper]
        return [*directions, *sorted(set(self.languages) - self.primary_languages)]


class Filters(Settings):
    max_characters: Count = 1500
    max_length_ratio: Annotated[float, Field(gt=1)] = 3.0
    copies: bool = True
    markup: bool = True
    script: bool = True
    scripts: dict[Language, OneOrMore[Script]] = Field(default_factory=dict)
    max_dropped: Annotated[float, Field(gt=0, le=1)] = 0.5
    # It has stages of its own, so the jobs that hold the other filters leave it out.
    similarity: Similarity | None = Field(default=None, exclude=True)


class LanguageId(Settings):
    default: Identifier = "auto"
    languages: dict[Language, Identifier] = Field(default_factory=dict)
    fasttext_model: Annotated[
        Literal["bitext", "lid.176"] | Location,
        Field(union_mode="left_to_right"),
        expecting("bitext, lid.176, a path, a URL or {path: ..., sha256: ...}"),
    ] = "bitext"
    accept: dict[Language, OneOrMore[Language]] = Field(default_factory=dict)
    min_words: Count = 4
    bitext: bool = False
    check_sides: bool = True


class Vocabularies(Settings):
    algorithm: Literal["unigram", "bpe"] = "unigram"
    pair_size: Count = 4000
    multilingual_size: Count = 8000
    multilingual_text: Literal["monolingual", "bitext", "both"] = "monolingual"
    lines_per_language: Count = 500_000
    frozen_from: Annotated[
        Annotated[str, Field(min_length=1)] | None,
        expecting("a run's label or id (in quotes if it is all digits), or a models:/ URI"),
    ] = None
