"""Mistakes that show only when two settings are read together."""

from collections.abc import Iterator, Sequence

from teachback.config.data import LANGUAGE_PLACEHOLDER, Source
from teachback.config.languages import Pair
from teachback.config.schema import Config


def inconsistencies(config: Config) -> Iterator[str]:
    yield from _pairs(config)
    yield from _languages(config)
    yield from _models(config)
    yield from _choices(config)


def _pairs(config: Config) -> Iterator[str]:
    pairs = config.data.pairs
    for pair, data in pairs.items():
        key = f"data.pairs.{pair}"
        mirror = Pair(pair.languages[::-1])
        if mirror in pairs and str(pair) > str(mirror):
            yield f"{key}: {mirror} is the same pair; list all their sources under one of them"
        if data.helper and data.directions:
            yield f"{key}: a helper has no primary directions; remove `helper` or `directions`"
        for direction in data.directions or []:
            if direction not in pair.directions:
                yield f"{key}.directions: {direction} is not a direction of {pair}"
        for part in ("train", "dev", "test"):
            yield from _sources(f"{key}.{part}", getattr(data, part), pair.languages)
    if all(data.helper for data in pairs.values()):
        yield "data.pairs: every pair is a helper; remove `helper` from at least one"


def _sources(key: str, sources: Sequence[Source], languages: Sequence[str]) -> Iterator[str]:
    by_language = "files: {" + ", ".join(f"{language}: ..." for language in languages) + "}"
    for source in sources:
        if source.files is not None and set(source.files) != set(languages):
            yield f"{key}: needs one file for each language, as in {by_language}"
        if source.path and len(languages) > 1:
            if LANGUAGE_PLACEHOLDER not in source.path:
                yield (
                    f"{key}: {source.path} names one file, and bitext takes two; put "
                    f"{LANGUAGE_PLACEHOLDER} where the names differ, or write {by_language}"
                )
            elif source.sha256:
                yield f"{key}: two files cannot share a sha256; give each its own in {by_language}"


def _languages(config: Config) -> Iterator[str]:
    known = config.data.languages
    for key, languages in (
        ("data.monolingual", list(config.data.monolingual)),
        ("language_id.languages", list(config.language_id.languages)),
        ("language_id.accept", list(config.language_id.accept)),
    ):
        for language in languages:
            if language not in known:
                yield f"{key}.{language}: no pair has this language; they have {', '.join(known)}"
    for language, sources in config.data.monolingual.items():
        yield from _sources(f"data.monolingual.{language}", sources, [language])


def _models(config: Config) -> Iterator[str]:
    teacher, combiner = config.multilingual.model, config.combiner_model
    models = {"baseline": config.baseline.model, "multilingual": teacher}
    if (combiner.width, combiner.heads) != (teacher.width, teacher.heads):
        models["combination"] = combiner
    for key, model in models.items():
        if model.width % model.heads:
            yield f"{key}.model: width {model.width} must be a multiple of heads {model.heads}"
    if config.combination.init == "scratch":
        return
    for name, value in combiner:
        theirs = getattr(teacher, name)
        if value > theirs if name.endswith("_layers") else value != theirs:
            yield (
                f"combination.model.{name}: {value} cannot start from teacher-bt1's {theirs}; "
                "remove it, or set combination.init to scratch"
            )


def _choices(config: Config) -> Iterator[str]:
    pinned = config.selection.teacher
    if pinned and pinned not in config.multilingual.objectives:
        yield f"selection.teacher: {pinned} is not trained; add it to multilingual.objectives"
    if isinstance(config.combination.with_source, list):
        primary = config.data.primary_directions
        for direction in config.combination.with_source:
            if direction not in primary:
                yield (
                    f"combination.with_source: {direction} is not a primary direction; "
                    f"those are {', '.join(map(str, primary))}"
                )
