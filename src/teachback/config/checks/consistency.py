"""Mistakes that show only when two settings are read together."""

from collections.abc import Iterator

from teachback.config.checks.recipe_consistency import recipe_inconsistencies
from teachback.config.languages import Pair
from teachback.config.overrides import leaves
from teachback.config.schema import Config
from teachback.config.sources import LANGUAGE_PLACEHOLDER, ScoredSource, Source
from teachback.config.trials import BASE

_SHARED_BY_VARIANTS = {"version", "tracking", "variants"}


def inconsistencies(config: Config) -> Iterator[str]:
    yield from _pairs(config)
    yield from _languages(config)
    yield from recipe_inconsistencies(config)
    yield from _variants(config)
    yield from _scoring(config)


def _scoring(config: Config) -> Iterator[str]:
    directions = config.data.directions
    if "terms" in config.scoring.bar and not config.glossary:
        yield "scoring.bar.terms: it needs terms to count; set `glossary` too"
    for score, limits in config.scoring.bar.items():
        for direction in limits if isinstance(limits, dict) else ():
            if direction not in directions:
                yield f"scoring.bar.{score}: no pair has {direction}"
    for name, sets in config.scoring.translations.items():
        key = f"scoring.translations.{name}"
        if name in {*config.imported, *config.pretrained, "previous", "reference", "references"}:
            yield f"{key}: this name is taken; choose another"
        if not any(sets.values()):
            yield f"{key}: is empty; give a file, as in {{test: {{en-ha: FILE}}}}"
        for set_name, direction, source in ((x, *y) for x in sets for y in sets[x].items()):
            pair = config.data.pairs[directions[direction]] if direction in directions else None
            given = pair and {"test": pair.test, **pair.more_tests}.get(set_name)
            if not pair:
                yield f"{key}.{set_name}: no pair has {direction}"
            elif set_name not in (known := ["dev", "test", *pair.more_tests]):
                yield f"{key}.{set_name}: the sets of {direction} are {', '.join(known)}"
            elif given and all(each.direction == direction.reverse for each in given):
                yield f"{key}.{set_name}: this set is only for {direction.reverse}"
            else:
                problems = _source(source, (direction.target,))
                yield from (f"{key}.{set_name}.{direction}: {each}" for each in problems)


def _variants(config: Config) -> Iterator[str]:
    if BASE in config.variants:
        yield f"variants.{BASE}: that is the name of params.yaml as it stands; choose another"
    for name, overrides in config.variants.items():
        for section in sorted({path[0] for path, _ in leaves(overrides)} & _SHARED_BY_VARIANTS):
            yield f"variants.{name}: every variant shares `{section}`; remove it here"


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
        if all(source.train_only for source in data.train) and not (data.dev and data.test):
            yield f"{key}: every source is `train_only`; give `dev` and `test`, or unmark one"
        parts = {"train": data.train, "dev": data.dev, "test": data.test}
        parts |= {f"more_tests.{name}": sources for name, sources in data.more_tests.items()}
        for part, sources in parts.items():
            for source in sources or []:
                yield from (f"{key}.{part}: {each}" for each in _source(source, pair.languages))
    if all(data.helper for data in pairs.values()):
        yield "data.pairs: every pair is a helper; remove `helper` from at least one"


def _source(source: Source, languages: tuple[str, ...]) -> Iterator[str]:
    each = "{" + ", ".join(f"{language}: ..." for language in languages) + "}"
    if source.files and set(source.files) != set(languages):
        yield f"needs one file for each language, as in files: {each}"
    elif source.path or source.files:
        for its_languages, file in source.files_for(languages).items():
            if file.columns is not None and not set(its_languages) <= set(file.columns):
                yield f"needs a column for each language, as in columns: {each}"
                break
    has_two_paths = len(languages) > 1 and LANGUAGE_PLACEHOLDER in (source.path or "")
    if has_two_paths and (source.sha256 or source.md5):
        yield f"two files cannot share a checksum; give each its own in files: {each}"
    if isinstance(source, ScoredSource):
        if source.direction and set(source.direction.languages) != set(languages):
            yield f"{source.direction} is not a direction of this pair"
        if source.references and not source.direction:
            yield "`references` needs `direction`, which says what language they are in"


def _languages(config: Config) -> Iterator[str]:
    known = config.data.languages
    for key, languages in (
        ("data.monolingual", list(config.data.monolingual)),
        ("filters.scripts", list(config.filters.scripts)),
        ("language_id.languages", list(config.language_id.languages)),
        ("language_id.accept", list(config.language_id.accept)),
    ):
        for language in languages:
            if language not in known:
                yield f"{key}.{language}: no pair has this language; they have {', '.join(known)}"
    for language, sources in config.data.monolingual.items():
        for source in sources:
            yield from (f"data.monolingual.{language}: {p}" for p in _source(source, (language,)))
